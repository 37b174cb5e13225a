# On AWS a backend can name an action in place of a Service.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop, annotations: {
  alb.ingress.kubernetes.io/actions.to-https: '{"Type": "redirect"}',
  alb.ingress.kubernetes.io/actions.split: '{"type": "forward"}'}}
spec:
  rules:
  - host: "shop.example.com"
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: to-https, port: {name: use-annotation}}}}
      - {path: /1, pathType: Prefix, backend: {service: {name: dead, port: {number: 80}}}}
  - host: "old.example.com"
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: to-https, port: {name: use-annotation}}}}
  - host: "split.example.com"
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: split, port: {name: use-annotation}}}}
  - host: "typo.example.com"
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: typo, port: {name: use-annotation}}}}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
