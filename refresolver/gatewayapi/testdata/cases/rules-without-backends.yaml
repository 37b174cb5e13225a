# A redirect is as healthy as its Gateway, and hides no dead app. A mirror is no backend.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: redirect}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.example.com]
  rules:
  - filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]
status:
  parents:
  - parentRef: {name: edge}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: redirect-and-dead}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.example.com]
  rules:
  - filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]
  - backendRefs: [{name: dead, port: 80}]
status:
  parents:
  - parentRef: {name: edge}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: extension}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.example.com]
  rules:
  - filters: [{type: ExtensionRef, extensionRef: {group: example.com, kind: DirectResponse, name: ok}}]
status:
  parents:
  - parentRef: {name: edge}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: empty-rule}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.example.com]
  rules:
  - matches: [{path: {value: /}}]
status:
  parents:
  - parentRef: {name: edge}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: no-rules}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.example.com]
status:
  parents:
  - parentRef: {name: edge}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: mirror}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.example.com]
  rules:
  - backendRefs: [{name: dead, port: 80}]
    filters: [{type: RequestMirror, requestMirror: {backendRef: {name: web, port: 80}}}]
status:
  parents:
  - parentRef: {name: edge}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
