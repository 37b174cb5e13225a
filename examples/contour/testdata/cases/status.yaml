# Contour's verdict counts.
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: invalid}
spec:
  virtualhost: {fqdn: shop.example.com}
  routes: [{services: [{name: web, port: 80}]}]
status: {currentStatus: invalid, loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: new}
spec:
  virtualhost: {fqdn: shop.example.com}
  routes: [{services: [{name: web, port: 80}]}]
