# web is ready and dead is not. The Gateway edge takes HTTP for every host, on pods in another namespace.
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web-1, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [198.51.100.1], conditions: {ready: true}}]
---
apiVersion: v1
kind: Service
metadata: {name: dead}
spec: {ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: dead-1, labels: {kubernetes.io/service-name: dead}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [198.51.100.1], conditions: {ready: false}}]
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  selector: {istio: ingress}
  servers:
  - {port: {number: 80, protocol: HTTP}, hosts: ["*"]}
---
apiVersion: v1
kind: Pod
metadata: {name: ingress-1, namespace: gateways, labels: {istio: ingress, app: ingress}}
---
apiVersion: v1
kind: Service
metadata: {name: ingress, namespace: gateways}
spec:
  type: LoadBalancer
  selector: {app: ingress}
  ports: [{name: http, port: 80, targetPort: 8080}, {name: https, port: 443, targetPort: 8443}, {name: tcp, port: 5432}]
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: ingress-1, namespace: gateways, labels: {kubernetes.io/service-name: ingress}}
addressType: IPv4
ports: [{name: http, port: 8080}, {name: https, port: 8443}, {name: tcp, port: 5432}]
endpoints: [{addresses: [198.51.100.1], conditions: {ready: true}}]
