# Rules merge by host, and backends by Service and port.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop}
spec:
  rules:
  - host: "shop.example.com"
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
      - {path: /1, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
  - host: "blog.example.com"
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: web, port: {name: http}}}}
  - host: "shop.example.com"
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: dead, port: {number: 80}}}}
      - {path: /1, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
      - {path: /2, pathType: Prefix, backend: {service: {name: web, port: {number: 81}}}}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
