# An entry has an IP, a hostname or both, and the IP wins.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: none}
spec:
  rules:
  - host: "shop.example.com"
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
status: {loadBalancer: {ingress: []}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: several}
spec:
  rules:
  - host: "shop.example.com"
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
status: {loadBalancer: {ingress: [{ip: 192.0.2.11, hostname: unused.example.net}, {hostname: LB.example.net.}, {ip: "2001:DB8::1"}, {ip: 192.0.2.10}, {ip: 192.0.2.10}, {hostname: 192.0.2.12}, {ip: 0.0.0.0}, {ip: nonsense}, {}]}}
