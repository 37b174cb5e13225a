# Certificate names are no hosts.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop}
spec:
  tls: [{hosts: [cert.example.com]}]
  rules:
  - host: "shop.example.com"
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: tls-only}
spec:
  tls: [{hosts: [cert.example.com]}]
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
