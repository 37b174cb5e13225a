# A gateway that is down gives no address beside one that is up. Alone it keeps them, with a problem.
apiVersion: v1
kind: Pod
metadata: {name: unready-1, namespace: gateways, labels: {istio: unready, app: unready}}
---
apiVersion: v1
kind: Service
metadata: {name: unready, namespace: gateways}
spec:
  type: LoadBalancer
  selector: {istio: unready, app: unready}
  ports: [{name: http, port: 80, targetPort: 8080}]
status: {loadBalancer: {ingress: [{ip: 192.0.2.20}]}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: unready-1, namespace: gateways, labels: {kubernetes.io/service-name: unready}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [198.51.100.1], conditions: {ready: false}}]
---
apiVersion: v1
kind: Service
metadata: {name: zero, namespace: gateways}
spec:
  type: LoadBalancer
  selector: {istio: zero, app: zero}
  ports: [{name: http, port: 80, targetPort: 8080}]
status: {loadBalancer: {ingress: [{ip: 192.0.2.30}]}}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: unready}
spec:
  selector: {istio: unready}
  servers:
  - {port: {number: 80, protocol: HTTP}, hosts: ["*"]}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: zero}
spec:
  selector: {istio: zero}
  servers:
  - {port: {number: 80, protocol: HTTP}, hosts: ["*"]}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: absent}
spec:
  selector: {istio: absent}
  servers:
  - {port: {number: 80, protocol: HTTP}, hosts: ["*"]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: one-down}
spec:
  hosts: [shop.example.com]
  gateways: [unready, edge]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: unready}
spec:
  hosts: [shop.example.com]
  gateways: [unready]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: zero}
spec:
  hosts: [shop.example.com]
  gateways: [zero]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: absent}
spec:
  hosts: [shop.example.com]
  gateways: [absent]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
