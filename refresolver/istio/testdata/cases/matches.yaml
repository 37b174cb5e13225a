# A rule adds backends only where one of its matches applies to the gateway.
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: other}
spec:
  selector: {istio: ingress}
  servers:
  - {port: {number: 80, protocol: HTTP}, hosts: ["*"]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: mesh}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - match: [{gateways: [mesh]}]
    route: [{destination: {host: web, port: {number: 80}}}]
  - route: [{destination: {host: dead, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: other-port}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - match: [{port: 443}]
    route: [{destination: {host: web, port: {number: 80}}}]
  - route: [{destination: {host: dead, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: other-labels}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - match: [{sourceLabels: {app: client}}]
    route: [{destination: {host: web, port: {number: 80}}}]
  - route: [{destination: {host: dead, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: other-namespace}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - match: [{sourceNamespace: default}]
    route: [{destination: {host: web, port: {number: 80}}}]
  - route: [{destination: {host: dead, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: own-source}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - match: [{sourceNamespace: gateways, sourceLabels: {app: ingress}}]
    route: [{destination: {host: web, port: {number: 80}}}]
  - route: [{destination: {host: dead, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: either}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - match: [{port: 443}, {port: 80, uri: {prefix: /a}}]
    route: [{destination: {host: web, port: {number: 80}}}]
  - route: [{destination: {host: dead, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: gateways-beat-source}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - match: [{gateways: [edge], sourceLabels: {app: client}}]
    route: [{destination: {host: web, port: {number: 80}}}]
  - route: [{destination: {host: dead, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: match-does-not-bind}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - match: [{gateways: [other]}]
    route: [{destination: {host: web, port: {number: 80}}}]
