# A status that is behind the spec keeps its verdict, so an edit is no failover.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edited, generation: 2}
spec:
  gatewayClassName: edge
  listeners:
  - {name: old, port: 80, protocol: HTTP, hostname: "old.example.com"}
  - {name: renamed, port: 80, protocol: HTTP, hostname: "shop.example.com"}
status:
  addresses: [{value: 192.0.2.20}]
  conditions: [{type: Accepted, status: "True", observedGeneration: 1}, {type: Programmed, status: "True", observedGeneration: 1}]
  listeners:
  - {name: old, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: was-accepted, generation: 2}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: edge}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True", observedGeneration: 1}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: was-rejected, generation: 2}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: edge}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "False", reason: UnsupportedValue, observedGeneration: 1}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: new-parent-ref, generation: 2}
spec:
  parentRefs: [{name: edge, sectionName: http}]
  hostnames: [shop.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: edge}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True", observedGeneration: 1}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: fell-back, generation: 2}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: edge}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True", observedGeneration: 1}, {type: PartiallyInvalid, status: "True", observedGeneration: 2}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: on-edited-gateway}
spec:
  parentRefs: [{name: edited}]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: edited}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: down}
spec:
  gatewayClassName: edge
  listeners:
  - {name: http, port: 80, protocol: HTTP}
status:
  addresses: [{value: 192.0.2.20}]
  conditions: [{type: Programmed, status: "False", reason: NoResources}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: fell-back-and-gateway-down, generation: 2}
spec:
  parentRefs: [{name: down}]
  hostnames: [shop.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: down}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True", observedGeneration: 1}, {type: PartiallyInvalid, status: "True", observedGeneration: 2}]
