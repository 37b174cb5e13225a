# A Gslb for a Gateway API HTTPRoute. The addresses are those of the Gateways that accept the route.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: public
  namespace: shop
spec:
  gatewayClassName: example # one of `kubectl get gatewayclasses`
  listeners:
    - name: http
      protocol: HTTP
      port: 80
      hostname: "*.cloud.example.com"
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: api
  namespace: shop
spec:
  parentRefs:
    - name: public
  hostnames: [api.cloud.example.com]
  rules:
    - backendRefs:
        - name: web
          port: 80
---
apiVersion: portolan.dev/v1beta1
kind: Gslb
metadata:
  name: api
  namespace: shop
spec:
  resourceRef:
    apiVersion: gateway.networking.k8s.io/v1
    kind: HTTPRoute
    name: api
  strategy:
    type: failover
    primaryGeoTag: eu
