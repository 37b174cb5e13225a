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
apiVersion: portolan.dev/v1beta1 # old group
kind: Gslb
metadata:
  name: db
  namespace: shop
spec:
  resourceRef:
    apiVersion: v1
    kind: Service
    name: db
    namespace: data
  strategy:
    type: failover
    # Norway
    primaryGeoTag: "no"
    whenAllDown: NoAddresses
  hosts: # the public name
    - db.cloud.example.com
  exposedAddresses:
    - 192.0.2.1
    - 192.0.2.2
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  annotations:
    portolan.dev/strategy: roundRobin # everywhere
    portolan.dev/dns-ttl-seconds: "5"
    portolan.dev/when-all-down: NoAddresses
spec:
  rules:
  - host: web.cloud.example.com
---
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
patches:
- target: {group: k8gb.io, kind: Gslb}
