# Short names and IPs are not for DNS. "*" on "*" takes its hosts from the Gslb.
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: beside-a-name}
spec:
  hosts: [web, web.default.svc.cluster.local, 192.0.2.1, shop.example.com]
  gateways: [edge]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: only}
spec:
  hosts: [web, 192.0.2.1]
  gateways: [edge]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: star}
spec:
  hosts: ["*"]
  gateways: [edge]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
