# A host without paths goes to the default backend, or has none.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: with-default}
spec:
  defaultBackend: {service: {name: web, port: {number: 80}}}
  rules:
  - host: "shop.example.com"
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: without-default}
spec:
  rules:
  - host: "shop.example.com"
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
