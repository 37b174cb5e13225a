# A resource has no EndpointSlices.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop}
spec:
  rules:
  - host: "shop.example.com"
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {resource: {apiGroup: example.com, kind: Bucket, name: assets}}}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
