# The narrower name wins either way, and a host has the addresses of the gateways that take it.
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  selector: {istio: ingress}
  servers:
  - {port: {number: 80, protocol: HTTP}, hosts: ["*.example.com", shop.example.org]}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: second}
spec:
  selector: {istio: second}
  servers:
  - {port: {number: 80, protocol: HTTP}, hosts: [shop.example.com]}
---
apiVersion: v1
kind: Pod
metadata: {name: second-1, namespace: gateways, labels: {istio: second, app: second}}
---
apiVersion: v1
kind: Service
metadata: {name: second, namespace: gateways}
spec:
  type: LoadBalancer
  selector: {istio: second, app: second}
  ports: [{name: http, port: 80, targetPort: 8080}]
status: {loadBalancer: {ingress: [{ip: 192.0.2.20}]}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: second-1, namespace: gateways, labels: {kubernetes.io/service-name: second}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [198.51.100.1], conditions: {ready: true}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: narrows}
spec:
  hosts: [A.b.example.com, "*.example.org", example.com]
  gateways: [edge]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: per-host}
spec:
  hosts: [shop.example.com, blog.example.com]
  gateways: [edge, second]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: no-match}
spec:
  hosts: [example.net]
  gateways: [edge]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
