# A redirect is as healthy as its gateway, and hides no dead app. A mirror is no backend.
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: redirect}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - redirect: {uri: /new}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: direct}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - directResponse: {status: 200}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: redirect-and-dead}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - match: [{uri: {exact: /old}}]
    redirect: {uri: /new}
  - route: [{destination: {host: dead, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: mirror}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - route: [{destination: {host: dead, port: {number: 80}}}]
    mirror: {host: web}
    mirrors: [{destination: {host: web}}]
