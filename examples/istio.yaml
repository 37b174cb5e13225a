# A Gslb for an Istio VirtualService. The addresses are those of the Service in front of the gateway's pods.
apiVersion: networking.istio.io/v1
kind: Gateway
metadata:
  name: cart
  namespace: shop
spec:
  selector:
    istio: ingressgateway
  servers:
    - hosts: [cart.cloud.example.com]
      port:
        name: http
        number: 80
        protocol: HTTP
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: cart
  namespace: shop
spec:
  hosts: [cart.cloud.example.com]
  gateways: [cart]
  http:
    - route:
        - destination:
            host: web
            port:
              number: 80
---
apiVersion: portolan.dev/v1beta1
kind: Gslb
metadata:
  name: cart
  namespace: shop
spec:
  resourceRef:
    apiVersion: networking.istio.io/v1
    kind: VirtualService
    name: cart
  strategy:
    type: failover
    primaryGeoTag: eu
