# Sidecars expose nothing.
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: no-gateways}
spec:
  hosts: [shop.example.com]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: mesh-only}
spec:
  hosts: [shop.example.com]
  gateways: [mesh]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: mesh-and-edge}
spec:
  hosts: [shop.example.com]
  gateways: [mesh, edge]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
