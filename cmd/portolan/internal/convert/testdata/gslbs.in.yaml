# The shop.
---
apiVersion: v1
kind: ConfigMap
metadata:   {name: untouched}    # odd spacing stays

data:
    text: |
      ---
---
# Database
apiVersion: k8gb.absa.oss/v1beta1 # old group
kind: Gslb
metadata:
  name: db
  namespace: shop
  annotations:
    k8gb.io/hostname: db.cloud.example.com # the public name
    k8gb.io/exposed-ip-addresses: 192.0.2.1,192.0.2.2
spec:
  ingress: {}
  resourceRef:
    apiVersion: v1
    kind: Service
    name: db
    namespace: data
  strategy:
    type: failover
    # Norway
    primaryGeoTag: "no"
    splitBrainThresholdSeconds: 300
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  annotations:
    k8gb.io/strategy: roundRobin # everywhere
    k8gb.io/primary-geotag: eu
    k8gb.io/dns-ttl-seconds: "5"
spec:
  rules:
  - host: web.cloud.example.com
---
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
patches:
- target: {group: k8gb.io, kind: Gslb}
