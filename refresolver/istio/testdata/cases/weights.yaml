# A sole destination gets everything. Among several, 0 or unset gets nothing.
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  selector: {istio: ingress}
  servers:
  - {port: {number: 80, protocol: HTTP}, hosts: ["*"]}
  - {port: {number: 443, protocol: TLS}, hosts: ["*"], tls: {mode: PASSTHROUGH}}
  - {port: {number: 5432, protocol: TCP}, hosts: ["*"]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: sole-zero}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - route: [{destination: {host: web, port: {number: 80}}, weight: 0}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: http}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - route: [{destination: {host: web, port: {number: 80}}, weight: 0}, {destination: {host: dead, port: {number: 80}}, weight: 100}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: tls}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  tls:
  - match: [{sniHosts: [shop.example.com]}]
    route: [{destination: {host: web, port: {number: 80}}}, {destination: {host: dead, port: {number: 80}}, weight: 1}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: tcp}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  tcp:
  - route: [{destination: {host: web, port: {number: 80}}}, {destination: {host: dead, port: {number: 80}}, weight: 1}]
