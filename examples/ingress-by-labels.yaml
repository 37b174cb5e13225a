# A Gslb that selects its Ingress by labels. They must match exactly one in the Gslb's namespace.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: help
  namespace: shop
  labels:
    site: help
spec:
  rules:
    - host: help.cloud.example.com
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
  name: help
  namespace: shop
spec:
  resourceRef:
    kind: Ingress
    matchLabels:
      site: help
  strategy:
    type: failover
    primaryGeoTag: eu
