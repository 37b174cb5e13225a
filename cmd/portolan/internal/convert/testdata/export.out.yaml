apiVersion: v1
kind: List
items:
- apiVersion: portolan.dev/v1beta1
  kind: Gslb
  metadata:
    name: web
  spec:
    resourceRef: {kind: Ingress, name: web}
    strategy:
      type: roundRobin
      weight: {eu: 1, 2: 3}
      whenAllDown: NoAddresses
- apiVersion: portolan.dev/v1beta1
  kind: Gslb
  metadata: {name: api}
  spec:
    resourceRef: {kind: Ingress, name: api}
    strategy:
      dnsTtlSeconds: 5
      type: roundRobin
      weight: {eu: 1, 2: 3}
      whenAllDown: NoAddresses
- apiVersion: portolan.dev/v1beta1
  kind: GslbZone
  metadata:
    name: cloud.example.com
  spec: {parent: example.com, negativeTtlSeconds: 60, peers: [{geoTag: us}]}
- apiVersion: externaldns.k8s.io/v1alpha1
  kind: DNSEndpoint
  metadata:
    name: mail
    labels: {portolan.dev/dnstype: local}
  spec:
    endpoints:
    - {dnsName: mail.cloud.example.com, recordType: A, targets: [192.0.2.1], labels: {strategy: geoip}}
