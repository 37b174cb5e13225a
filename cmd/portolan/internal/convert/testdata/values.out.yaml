geoTag: "no" # Oslo
zones:
  - name: cloud.example.com
    parent: example.com
    negativeTtlSeconds: 60
    nameserverTtlSeconds: 300
    nameserverPrefix: ns-
    peers:
      - geoTag: "no"
      - geoTag: us
  - name: a.b.example.org
    parent: example.org
    geoFields:
      - country.iso_code
    nameserverTtlSeconds: 300
    nameserverPrefix: ns-
    peers:
      - geoTag: "no"
      - geoTag: us
peerKey:
  existingSecret: portolan-peer-key
dnsResolvers:
  - 192.0.2.53
  - 192.0.2.54:1053
exposedAddresses: [203.0.113.10]
nameserverAddresses: [203.0.113.10]
publishing:
  endpoints:
    - name: dns
      serviceType: LoadBalancer
      annotations:
        example.com/lb: internal
log:
  level: debug
  format: text
image:
  pullSecrets:
    - pull
controller:
  podTemplate:
    spec:
      tolerations:
        - {key: edge, operator: Exists}
nameserver:
  replicas: 3
externalDns:
  enabled: true
  provider: rfc2136
  txtOwnerId: k8gb-no
  txtPrefix: k8gb-no-
  domainFilters: [example.com, example.org]
  intervalSeconds: 60
  extraArgs:
    - --rfc2136-zone=example.com
    - --rfc2136-zone=example.org
    - --rfc2136-tsig-axfr
  podTemplate:
    spec:
      containers:
        - name: external-dns
          env:
            - name: EXTERNAL_DNS_RFC2136_TSIG_SECRET
              valueFrom: {secretKeyRef: {name: tsig, key: secret}}
monitoring:
  serviceMonitor:
    enabled: true
compat:
  k8gb:
    enabled: true
