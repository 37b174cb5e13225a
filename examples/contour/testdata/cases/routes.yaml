# Mirrors, and Services without a weight beside those with one, get no traffic.
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: shop}
spec:
  virtualhost: {fqdn: shop.example.com}
  routes:
  - services: [{name: web, port: 80}, {name: mirror, port: 80, mirror: true, weight: 5}]
  - services: [{name: web, port: 80, weight: 10}, {name: idle, port: 80}]
  - requestRedirectPolicy: {path: /new}
status: {currentStatus: valid, loadBalancer: {ingress: [{ip: 192.0.2.10}, {hostname: lb.example.net}]}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: passthrough}
spec:
  virtualhost: {fqdn: "*.example.com"}
  tcpproxy: {services: [{name: web, port: 80}]}
status: {currentStatus: valid, loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
---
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
