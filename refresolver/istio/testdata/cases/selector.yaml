# A selector matches pods in every namespace, and none matches every gateway.
apiVersion: v1
kind: Pod
metadata: {name: ingress-1, namespace: far, labels: {istio: ingress, app: far}}
---
apiVersion: v1
kind: Service
metadata: {name: far, namespace: far}
spec:
  type: LoadBalancer
  selector: {app: far}
  ports: [{name: http, port: 80, targetPort: 8080}]
status: {loadBalancer: {ingress: [{ip: 192.0.2.20}]}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: far-1, namespace: far, labels: {kubernetes.io/service-name: far}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [198.51.100.1], conditions: {ready: true}}]
---
apiVersion: v1
kind: Pod
metadata: {name: pilot-1, namespace: gateways, labels: {istio: pilot, app: pilot}}
---
apiVersion: v1
kind: Service
metadata: {name: pilot, namespace: gateways}
spec:
  type: LoadBalancer
  selector: {istio: pilot, app: pilot}
  ports: [{name: http, port: 80, targetPort: 8080}]
status: {loadBalancer: {ingress: [{ip: 192.0.2.99}]}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: pilot-1, namespace: gateways, labels: {kubernetes.io/service-name: pilot}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [198.51.100.1], conditions: {ready: true}}]
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: unselective}
spec:
  servers:
  - {port: {number: 80, protocol: HTTP}, hosts: ["*"]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: everywhere}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: no-selector}
spec:
  hosts: [shop.example.com]
  gateways: [unselective]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
