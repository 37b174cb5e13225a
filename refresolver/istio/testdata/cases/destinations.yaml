# Only a name without dots is expanded. What is no Service here cannot be checked.
apiVersion: v1
kind: Service
metadata: {name: web, namespace: prod}
spec: {ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web-1, namespace: prod, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [198.51.100.1], conditions: {ready: true}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: shop}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - match: [{uri: {prefix: /0}}]
    route: [{destination: {host: web, port: {number: 80}}}]
  - match: [{uri: {prefix: /1}}]
    route: [{destination: {host: web.prod.svc.cluster.local, port: {number: 80}}}]
  - match: [{uri: {prefix: /2}}]
    route: [{destination: {host: web.prod, port: {number: 80}}}]
  - match: [{uri: {prefix: /3}}]
    route: [{destination: {host: web.prod.svc, port: {number: 80}}}]
  - match: [{uri: {prefix: /4}}]
    route: [{destination: {host: web.prod.svc.other.domain, port: {number: 80}}}]
  - match: [{uri: {prefix: /5}}]
    route: [{destination: {host: db-0.db.prod.svc.cluster.local, port: {number: 80}}}]
  - match: [{uri: {prefix: /6}}]
    route: [{destination: {host: api.example.net, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: missing}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - route: [{destination: {host: gone, port: {number: 80}}}]
