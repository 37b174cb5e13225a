# A catch-all publishes no name and lends no backend to a host.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: alone}
spec:
  rules:
  - http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: beside-a-host}
spec:
  rules:
  - http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
  - host: "shop.example.com"
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: dead, port: {number: 80}}}}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
