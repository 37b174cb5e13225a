# A healthy error page does not hide a dead app, and by itself names no host.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: alone}
spec:
  defaultBackend: {service: {name: web, port: {number: 80}}}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: beside-paths}
spec:
  defaultBackend: {service: {name: web, port: {number: 80}}}
  rules:
  - host: "shop.example.com"
  - host: "shop.example.com"
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: dead, port: {number: 80}}}}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
