apiVersion: v1
kind: List
items:
- apiVersion: k8gb.io/v1beta1
  kind: Gslb
  metadata:
    name: web
    creationTimestamp: "2026-01-01T00:00:00Z"
    resourceVersion: "7"
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: '{}'
  spec:
    resourceRef: {kind: Ingress, name: web}
    strategy: &strategy
      type: roundRobin
      weight: {eu: 1, 2: 3}
  status: {geoTag: eu}
- apiVersion: k8gb.io/v1beta1
  kind: Gslb
  metadata: {name: api}
  spec:
    resourceRef: {kind: Ingress, name: api}
    strategy:
      <<: *strategy
      dnsTtlSeconds: 5
- apiVersion: k8gb.absa.oss/v1beta1
  kind: Gslb
  metadata:
    name: web
    labels: {k8gb.io/migrated-to-k8gb-io: "true"}
- apiVersion: k8gb.io/v1beta1
  kind: ZoneDelegation
  metadata:
    name: cloud-example-com
    finalizers: [k8gb.io/finalizer]
  spec: {loadBalancedZone: cloud.example.com, parentZone: example.com, dnsZoneNegTTL: 60, doFinalize: true}
  status:
    dnsServers:
    - {name: gslb-ns-us-cloud.example.com, address: 192.0.2.1}
- apiVersion: externaldns.k8s.io/v1alpha1
  kind: DNSEndpoint
  metadata:
    name: web
    labels: {k8gb.io/dnstype: local}
    ownerReferences:
    - {apiVersion: k8gb.io/v1beta1, kind: Gslb, name: web, uid: x}
- apiVersion: externaldns.k8s.io/v1alpha1
  kind: DNSEndpoint
  metadata:
    name: mail
    labels: {k8gb.io/dnstype: local, k8gb.absa.oss/dnstype: local}
  spec:
    endpoints:
    - {dnsName: mail.cloud.example.com, recordType: A, targets: [192.0.2.1], labels: {strategy: geoip}}
