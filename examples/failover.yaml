# eu serves the host while it can, and the other sites when it cannot. Portolan generates the Ingress.
apiVersion: portolan.dev/v1beta1
kind: Gslb
metadata:
  name: shop
  namespace: shop
spec:
  ingress:
    rules:
      - host: shop.cloud.example.com
        http:
          paths:
            - path: /
              pathType: Prefix
              backend:
                service:
                  name: web
                  port:
                    name: http
  strategy:
    type: failover
    primaryGeoTag: eu
