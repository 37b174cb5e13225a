global:
  imagePullSecrets:
    - name: pull
k8gb:
  clusterGeoTag: "no" # Oslo
  extGslbClustersGeoTags: "no, US"
  dnsZones:
    - parentZone: example.com
      loadBalancedZone: cloud.example.com
      dnsZoneNegTTL: 60
      extraPlugins: [log]
    - zone: example.org
      domain: a.b.example.org
      geoDataField: country.iso_code
  glueAPrefix: ns-
  nsRecordTTL: 300
  edgeDNSServers: [192.0.2.53, "192.0.2.54:1053", dns.example.com]
  clusterExposedIPs: [203.0.113.10]
  log: {format: simple, level: trace}
  serviceMonitor: {enabled: true}
  reconcileRequeueSeconds: 10
  tolerations:
    - {key: edge, operator: Exists}
coredns:
  serviceType: LoadBalancer
  replicaCount: 3
  service:
    annotations:
      example.com/lb: internal
infoblox:
  enabled: false
  gridHost: grid.example.com
extdns:
  enabled: true
  provider: {name: rfc2136}
  interval: 1m
  txtOwnerId: k8gb-no
  txtPrefix: k8gb-no-
  domainFilters: [example.com, example.org]
  extraArgs:
    rfc2136-zone: [example.com, example.org]
    rfc2136-tsig-axfr:
  env:
    - name: EXTERNAL_DNS_RFC2136_TSIG_SECRET
      valueFrom: {secretKeyRef: {name: tsig, key: secret}}
surprise: 1
