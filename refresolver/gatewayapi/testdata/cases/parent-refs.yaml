# Group and kind both count, and defaults apply to spec and status alike.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: defaults}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: edge}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: istio-gateway}
spec:
  parentRefs: [{group: networking.istio.io, kind: Gateway, name: edge}]
  hostnames: [shop.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {group: networking.istio.io, kind: Gateway, name: edge}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: mesh-and-gateway}
spec:
  parentRefs: [{group: "", kind: Service, name: web}, {name: edge}]
  hostnames: [shop.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {group: "", kind: Service, name: web}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
  - parentRef: {name: edge}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: missing}
spec:
  parentRefs: [{name: gone}]
  hostnames: [shop.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: gone}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: missing-without-hosts}
spec:
  parentRefs: [{name: gone}]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: gone}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
