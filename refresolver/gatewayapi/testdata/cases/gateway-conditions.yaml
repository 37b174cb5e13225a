# Accepted and Programmed count, on listeners too. Ready does not.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: rejected}
spec:
  gatewayClassName: edge
  listeners:
  - {name: http, port: 80, protocol: HTTP}
status:
  addresses: [{value: 192.0.2.20}]
  conditions: [{type: Accepted, status: "False", reason: Invalid}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: unprogrammed}
spec:
  gatewayClassName: edge
  listeners:
  - {name: http, port: 80, protocol: HTTP}
status:
  addresses: [{value: 192.0.2.20}]
  conditions: [{type: Accepted, status: "True"}, {type: Programmed, status: "False", reason: Pending}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: silent}
spec:
  gatewayClassName: edge
  listeners:
  - {name: http, port: 80, protocol: HTTP}
status:
  addresses: [{value: 192.0.2.20}]
  conditions: []
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: listeners}
spec:
  gatewayClassName: edge
  listeners:
  - {name: good, port: 80, protocol: HTTP, hostname: "good.example.com"}
  - {name: invalid, port: 80, protocol: HTTP, hostname: "invalid.example.com"}
  - {name: no-cert, port: 80, protocol: HTTP, hostname: "no-cert.example.com"}
  - {name: conflict, port: 80, protocol: HTTP, hostname: "conflict.example.com"}
  - {name: unlisted, port: 80, protocol: HTTP, hostname: "unlisted.example.com"}
status:
  addresses: [{value: 192.0.2.20}]
  conditions: [{type: Accepted, status: "True"}, {type: Programmed, status: "True"}, {type: Ready, status: "False"}]
  listeners:
  - {name: good, conditions: [{type: Accepted, status: "True"}, {type: Programmed, status: "True"}]}
  - {name: invalid, conditions: [{type: Accepted, status: "False", reason: PortUnavailable}]}
  - {name: no-cert, conditions: [{type: Programmed, status: "False", reason: Invalid}]}
  - {name: conflict, conditions: [{type: Conflicted, status: "True", reason: HostnameConflict}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: rejected}
spec:
  parentRefs: [{name: rejected}]
  hostnames: [shop.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: rejected}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: unprogrammed}
spec:
  parentRefs: [{name: unprogrammed}]
  hostnames: [shop.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: unprogrammed}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: silent}
spec:
  parentRefs: [{name: silent}]
  hostnames: [shop.example.com]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: silent}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: listeners}
spec:
  parentRefs: [{name: listeners}]
  rules:
  - backendRefs: [{name: web, port: 80}]
status:
  parents:
  - parentRef: {name: listeners}
    controllerName: example.com/edge
    conditions: [{type: Accepted, status: "True"}]
