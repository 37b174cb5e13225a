# Every healthy site is in the answer.
apiVersion: portolan.dev/v1beta1
kind: Gslb
metadata:
  name: catalog
  namespace: shop
spec:
  ingress:
    rules:
      - host: catalog.cloud.example.com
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
    type: roundRobin
