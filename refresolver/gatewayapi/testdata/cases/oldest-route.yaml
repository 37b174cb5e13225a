# A TCP listener ignores its hostname and serves its oldest accepted route.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: edge
  listeners:
  - {name: tcp, port: 5432, protocol: TCP, hostname: "shop.example.com", allowedRoutes: {namespaces: {from: All}}}
  - {name: other, port: 5433, protocol: TCP}
status:
  addresses: [{value: 192.0.2.20}]
  conditions: [{type: Accepted, status: "True"}, {type: Programmed, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: rejected, creationTimestamp: "2024-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: edge}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "False", reason: UnsupportedValue}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: older, namespace: team, creationTimestamp: "2024-01-02T00:00:00Z"}
spec:
  parentRefs: [{name: edge, namespace: default, sectionName: tcp}]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: edge, namespace: default, sectionName: tcp}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: newer, creationTimestamp: "2024-01-03T00:00:00Z"}
spec:
  parentRefs: [{name: edge, port: 5432}]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: edge, port: 5432}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: elsewhere, creationTimestamp: "2024-01-04T00:00:00Z"}
spec:
  parentRefs: [{name: edge, sectionName: other}]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: edge, sectionName: other}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
