# A Service counts if it selects the pods and leads to the server's port. Load balancers come first.
apiVersion: v1
kind: Service
metadata: {name: internal, namespace: gateways}
spec:
  type: ClusterIP
  selector: {app: ingress}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
apiVersion: v1
kind: Service
metadata: {name: no-selector, namespace: gateways}
spec:
  type: LoadBalancer
  selector: {}
  ports: [{name: http, port: 80, targetPort: 8080}]
status: {loadBalancer: {ingress: [{ip: 192.0.2.91}]}}
---
apiVersion: v1
kind: Service
metadata: {name: other-pods, namespace: gateways}
spec:
  type: LoadBalancer
  selector: {app: other}
  ports: [{name: http, port: 80, targetPort: 8080}]
status: {loadBalancer: {ingress: [{ip: 192.0.2.92}]}}
---
apiVersion: v1
kind: Service
metadata: {name: other-port, namespace: gateways}
spec:
  type: LoadBalancer
  selector: {app: ingress}
  ports: [{name: http, port: 81}]
status: {loadBalancer: {ingress: [{ip: 192.0.2.93}]}}
---
apiVersion: v1
kind: Service
metadata: {name: udp, namespace: gateways}
spec:
  type: LoadBalancer
  selector: {app: ingress}
  ports: [{name: http, port: 80, protocol: UDP}]
status: {loadBalancer: {ingress: [{ip: 192.0.2.94}]}}
---
apiVersion: v1
kind: Service
metadata: {name: named-target, namespace: gateways}
spec:
  type: LoadBalancer
  selector: {app: ingress}
  ports: [{name: http, port: 8000, targetPort: http}]
status: {loadBalancer: {ingress: [{ip: 192.0.2.20}]}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: named-target-1, namespace: gateways, labels: {kubernetes.io/service-name: named-target}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [198.51.100.1], conditions: {ready: true}}]
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: target}
spec:
  selector: {istio: ingress}
  servers:
  - {port: {number: 8080, protocol: HTTP}, hosts: ["*"]}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: closed}
spec:
  selector: {istio: ingress}
  servers:
  - {port: {number: 9999, protocol: HTTP}, hosts: ["*"]}
---
apiVersion: v1
kind: Pod
metadata: {name: nodes-1, namespace: gateways, labels: {istio: nodes, app: nodes}}
---
apiVersion: v1
kind: Service
metadata: {name: nodes, namespace: gateways}
spec:
  type: NodePort
  selector: {istio: nodes, app: nodes}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: nodes-1, namespace: gateways, labels: {kubernetes.io/service-name: nodes}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [198.51.100.1], conditions: {ready: true}}]
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: nodes}
spec:
  selector: {istio: nodes}
  servers:
  - {port: {number: 80, protocol: HTTP}, hosts: ["*"]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: service-port}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: target-port}
spec:
  hosts: [shop.example.com]
  gateways: [target]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: closed-port}
spec:
  hosts: [shop.example.com]
  gateways: [closed]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: node-port}
spec:
  hosts: [shop.example.com]
  gateways: [nodes]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
