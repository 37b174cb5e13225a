# A finalizer keeps the Gateway and its status while the load balancer goes.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, deletionTimestamp: "2024-01-01T00:00:00Z"}
spec:
  gatewayClassName: edge
  listeners:
  - {name: http, port: 80, protocol: HTTP}
status:
  addresses: [{value: 192.0.2.20}]
  conditions: [{type: Accepted, status: "True"}, {type: Programmed, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: edge}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
