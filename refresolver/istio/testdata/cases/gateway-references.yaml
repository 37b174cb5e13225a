# Every spelling of a reference.
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: shared, namespace: infra}
spec:
  selector: {istio: ingress}
  servers:
  - {port: {number: 80, protocol: HTTP}, hosts: ["*"]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: dot}
spec:
  hosts: [shop.example.com]
  gateways: [./edge]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: slash}
spec:
  hosts: [shop.example.com]
  gateways: [infra/shared]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: legacy}
spec:
  hosts: [shop.example.com]
  gateways: [shared.infra]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: legacy-full}
spec:
  hosts: [shop.example.com]
  gateways: [shared.infra.svc.cluster.local]
  http:
  - match: [{gateways: [shared.infra]}]
    route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: missing}
spec:
  hosts: [shop.example.com]
  gateways: [shared]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
