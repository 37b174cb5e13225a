# Rules behind one that takes every request get none, and authority sorts rules by host.
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: catch-all}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - match: [{uri: {prefix: /}}]
    route: [{destination: {host: dead, port: {number: 80}}}]
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: canary}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - match: [{headers: {canary: {exact: "1"}}}]
    route: [{destination: {host: dead, port: {number: 80}}}]
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: authority}
spec:
  hosts: [a.example.com, b.example.com, c.example.com, d.example.com, e.example.com]
  gateways: [edge]
  http:
  - match: [{authority: {exact: a.example.com}}, {authority: {prefix: b.}}, {authority: {regex: "c[.].*"}}, {authority: {exact: "d.example.com:80"}}]
    route: [{destination: {host: dead, port: {number: 80}}}]
  - route: [{destination: {host: web, port: {number: 80}}}]
