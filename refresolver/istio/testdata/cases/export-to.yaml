# The namespace of the gateway's pods counts, not that of the Gateway.
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: own}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  exportTo: [.]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: pods}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  exportTo: [gateways]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: all}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  exportTo: ["*"]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: nobody}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  exportTo: ["~"]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
