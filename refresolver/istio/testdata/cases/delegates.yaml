# A delegate resolves names in its own namespace. One that cannot be used drops only its route.
apiVersion: v1
kind: Service
metadata: {name: web, namespace: team}
spec: {ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web-1, namespace: team, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [198.51.100.1], conditions: {ready: true}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: leaf, namespace: team}
spec:
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: private, namespace: team}
spec:
  exportTo: [.]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: nested, namespace: team}
spec:
  http:
  - delegate: {name: leaf, namespace: team}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: local}
spec:
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: root}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - match: [{uri: {prefix: /a}}]
    delegate: {name: leaf, namespace: team}
  - delegate: {name: local}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: root-for-mesh}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - match: [{gateways: [mesh]}]
    delegate: {name: leaf, namespace: team}
  - route: [{destination: {host: dead, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: root-with-bad-delegates}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - delegate: {name: gone, namespace: team}
  - delegate: {name: private, namespace: team}
  - delegate: {name: nested, namespace: team}
  - delegate: {name: root}
  - route: [{destination: {host: dead, port: {number: 80}}}]
