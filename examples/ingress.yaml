# A Gslb for an Ingress that you already have, selected by name.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: blog
  namespace: shop
spec:
  rules:
    - host: blog.cloud.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: web
                port:
                  name: http
---
apiVersion: portolan.dev/v1beta1
kind: Gslb
metadata:
  name: blog
  namespace: shop
spec:
  resourceRef:
    kind: Ingress
    name: blog
  strategy:
    type: failover
    primaryGeoTag: eu
