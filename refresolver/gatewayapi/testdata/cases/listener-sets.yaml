# Listeners come from the set, and addresses from the Gateway that admits it.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: open, namespace: infra}
spec:
  gatewayClassName: edge
  allowedListeners: {namespaces: {from: All}}
  listeners:
  - {name: http, port: 80, protocol: HTTP, hostname: "own.example.com", allowedRoutes: {namespaces: {from: All}}}
status:
  addresses: [{value: 192.0.2.20}]
  conditions: [{type: Accepted, status: "True"}, {type: Programmed, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: closed, namespace: infra}
spec:
  gatewayClassName: edge
  listeners:
  - {name: http, port: 80, protocol: HTTP}
status:
  addresses: [{value: 192.0.2.20}]
  conditions: [{type: Accepted, status: "True"}, {type: Programmed, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: admitted}
spec:
  parentRef: {name: open, namespace: infra}
  listeners: [{name: extra, port: 80, protocol: HTTP, hostname: "admitted.example.com"}]
status:
  conditions: [{type: Accepted, status: "True"}, {type: Programmed, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: unadmitted}
spec:
  parentRef: {name: closed, namespace: infra}
  listeners: [{name: extra, port: 80, protocol: HTTP, hostname: "unadmitted.example.com"}]
status:
  conditions: [{type: Accepted, status: "True"}, {type: Programmed, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: orphan}
spec:
  parentRef: {name: gone, namespace: infra}
  listeners: [{name: extra, port: 80, protocol: HTTP, hostname: "orphan.example.com"}]
status:
  conditions: [{type: Accepted, status: "True"}, {type: Programmed, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: rejected}
spec:
  parentRef: {name: open, namespace: infra}
  listeners: [{name: extra, port: 80, protocol: HTTP, hostname: "rejected.example.com"}]
status:
  conditions: [{type: Accepted, status: "False", reason: ListenersNotValid}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: conflict}
spec:
  parentRef: {name: open, namespace: infra}
  listeners: [{name: extra, port: 80, protocol: HTTP, hostname: "conflict.example.com"}]
status:
  conditions: [{type: Accepted, status: "True"}, {type: Programmed, status: "True"}]
  listeners:
  - {name: extra, conditions: [{type: Conflicted, status: "True", reason: HostnameConflict}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: admitted}
spec:
  parentRefs: [{kind: ListenerSet, name: admitted}]
  hostnames: [admitted.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {kind: ListenerSet, name: admitted}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: unadmitted}
spec:
  parentRefs: [{kind: ListenerSet, name: unadmitted}]
  hostnames: [unadmitted.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {kind: ListenerSet, name: unadmitted}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: orphan}
spec:
  parentRefs: [{kind: ListenerSet, name: orphan}]
  hostnames: [orphan.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {kind: ListenerSet, name: orphan}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: rejected}
spec:
  parentRefs: [{kind: ListenerSet, name: rejected}]
  hostnames: [rejected.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {kind: ListenerSet, name: rejected}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: conflict}
spec:
  parentRefs: [{kind: ListenerSet, name: conflict}]
  hostnames: [conflict.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {kind: ListenerSet, name: conflict}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: missing}
spec:
  parentRefs: [{kind: ListenerSet, name: missing}]
  hostnames: [missing.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {kind: ListenerSet, name: missing}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: through-gateway}
spec:
  parentRefs: [{name: open, namespace: infra}]
  hostnames: [admitted.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: open, namespace: infra}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
