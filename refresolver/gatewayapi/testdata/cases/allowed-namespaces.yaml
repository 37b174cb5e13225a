# The listener decides which namespaces may attach. A ReferenceGrant has no say.
apiVersion: v1
kind: Namespace
metadata: {name: default, labels: {tier: public}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: infra}
spec:
  gatewayClassName: edge
  listeners:
  - {name: same, port: 80, protocol: HTTP, hostname: "same.example.com"}
  - {name: all, port: 80, protocol: HTTP, hostname: "all.example.com", allowedRoutes: {namespaces: {from: All}}}
  - {name: public, port: 80, protocol: HTTP, hostname: "public.example.com", allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {tier: public}}}}}
  - {name: named, port: 80, protocol: HTTP, hostname: "named.example.com", allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {kubernetes.io/metadata.name: default}}}}}
  - {name: private, port: 80, protocol: HTTP, hostname: "private.example.com", allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {tier: private}}}}}
status:
  addresses: [{value: 192.0.2.20}]
  conditions: [{type: Accepted, status: "True"}, {type: Programmed, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {name: useless, namespace: infra}
spec:
  from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: default}]
  to: [{group: gateway.networking.k8s.io, kind: Gateway}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: any}
spec:
  parentRefs: [{name: shared, namespace: infra}]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: shared, namespace: infra}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: same}
spec:
  parentRefs: [{name: shared, namespace: infra, sectionName: same}]
  hostnames: [shop.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: shared, namespace: infra, sectionName: same}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
