# Without a port the Service's only one applies, else the listener's. A subset is judged as its whole Service.
apiVersion: v1
kind: Service
metadata: {name: sole}
spec: {ports: [{port: 9898}]}
---
apiVersion: v1
kind: Service
metadata: {name: several}
spec: {ports: [{name: a, port: 81}, {name: b, port: 80}]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: sole}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - route: [{destination: {host: sole}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: several}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - route: [{destination: {host: several}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: gone}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - route: [{destination: {host: gone}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: subset}
spec:
  hosts: [shop.example.com]
  gateways: [edge]
  http:
  - route: [{destination: {host: web, port: {number: 80}, subset: v2}}]
