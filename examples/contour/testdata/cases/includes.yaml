# An included proxy names Services of its own namespace. A cycle ends.
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: shop}
spec:
  virtualhost: {fqdn: shop.example.com}
  includes: [{name: blog, namespace: team}, {name: gone}]
status: {currentStatus: valid, loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: blog, namespace: team}
spec:
  routes: [{services: [{name: web, port: 80}]}]
  includes: [{name: shop, namespace: default}]
---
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
