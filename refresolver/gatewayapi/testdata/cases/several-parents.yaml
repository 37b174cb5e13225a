# Each parent is judged alone, and a host gets the addresses of those that take it.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: two}
spec:
  gatewayClassName: edge
  listeners:
  - {name: http, port: 80, protocol: HTTP, hostname: "shop.example.com"}
  - {name: https, port: 443, protocol: HTTPS, hostname: "shop.example.com"}
status:
  addresses: [{value: 192.0.2.20}]
  conditions: [{type: Accepted, status: "True"}, {type: Programmed, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: down}
spec:
  gatewayClassName: edge
  listeners:
  - {name: http, port: 80, protocol: HTTP}
status:
  addresses: [{value: 192.0.2.30}]
  conditions: [{type: Programmed, status: "False", reason: NoResources}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: both}
spec:
  parentRefs: [{name: edge}, {name: two, port: 80}, {name: two, port: 443}]
  hostnames: [shop.example.com, blog.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: edge}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
  - parentRef: {name: two, port: 80}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
  - parentRef: {name: two, port: 443}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: one-down}
spec:
  parentRefs: [{name: down}, {name: edge}]
  hostnames: [shop.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: down}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
  - parentRef: {name: edge}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: one-missing}
spec:
  parentRefs: [{name: gone}, {name: two}]
  hostnames: [shop.example.com, blog.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: gone}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
  - parentRef: {name: two}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
