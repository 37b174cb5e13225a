# Addresses come from the status.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: edge
  addresses: [{value: 192.0.2.99}]
  listeners:
  - {name: http, port: 80, protocol: HTTP}
status:
  addresses: [{value: 192.0.2.10}, {type: IPAddress, value: "2001:db8::1"}, {type: Hostname, value: lb.example.net}, {type: NamedAddress, value: reserved}, {type: example.com/pool, value: a}]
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
