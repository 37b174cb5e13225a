# Passthrough goes by SNI, other TLS and TCP by the first rule that applies, and terminated HTTPS by the HTTP rules.
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: passthrough}
spec:
  selector: {istio: ingress}
  servers:
  - {port: {number: 443, protocol: HTTPS}, hosts: ["*"], tls: {mode: PASSTHROUGH}}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: terminate}
spec:
  selector: {istio: ingress}
  servers:
  - {port: {number: 80, protocol: HTTP}, hosts: ["*"], tls: {httpsRedirect: true}}
  - {port: {number: 443, protocol: HTTPS}, hosts: ["*"], tls: {mode: SIMPLE}}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: tcp}
spec:
  selector: {istio: ingress}
  servers:
  - {port: {number: 5432, protocol: TCP}, hosts: ["*"]}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: tls}
spec:
  selector: {istio: ingress}
  servers:
  - {port: {number: 443, protocol: TLS}, hosts: ["*"], tls: {mode: SIMPLE}}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: sni}
spec:
  hosts: ["*.example.com"]
  gateways: [passthrough]
  http:
  - route: [{destination: {host: unused, port: {number: 80}}}]
  tls:
  - match: [{sniHosts: ["*.eu.example.com", a.example.com]}]
    route: [{destination: {host: web, port: {number: 80}}}]
  - match: [{sniHosts: [b.eu.example.com, a.example.com]}]
    route: [{destination: {host: dead, port: {number: 80}}}]
  - match: [{port: 8443, sniHosts: [c.example.com]}]
    route: [{destination: {host: unused, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: terminated}
spec:
  hosts: [shop.example.com]
  gateways: [terminate]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
  tls:
  - match: [{sniHosts: [shop.example.com]}]
    route: [{destination: {host: unused, port: {number: 80}}}]
  tcp:
  - route: [{destination: {host: unused, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: first-tcp}
spec:
  hosts: [shop.example.com]
  gateways: [tcp, tls]
  http:
  - route: [{destination: {host: unused, port: {number: 80}}}]
  tcp:
  - match: [{port: 1}]
    route: [{destination: {host: unused, port: {number: 80}}}]
  - match: [{sourceLabels: {app: ignored}}]
    route: [{destination: {host: dead, port: {number: 80}}}]
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: tcp-short-name}
spec:
  hosts: [db]
  gateways: [tcp]
  tcp:
  - route: [{destination: {host: web, port: {number: 80}}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: wrong-protocol}
spec:
  hosts: [shop.example.com]
  gateways: [passthrough]
  http:
  - route: [{destination: {host: web, port: {number: 80}}}]
