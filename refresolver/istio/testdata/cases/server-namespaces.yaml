# The prefix of a server host selects the namespaces of VirtualServices.
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: shared, namespace: infra}
spec:
  selector: {istio: ingress}
  servers:
  - {port: {number: 80, protocol: HTTP}, hosts: [bare.example.com, "*/any.example.com", ./own.example.com, default/named.example.com, other/other.example.com]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: guest}
spec:
  hosts: ["*"]
  gateways: [infra/shared]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: owner, namespace: infra}
spec:
  hosts: ["*"]
  gateways: [shared]
  http:
  - route: [{destination: {host: web.default.svc.cluster.local, port: {number: 80}}}]
