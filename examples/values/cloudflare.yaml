# Carries the delegation to Cloudflare. Rendered by the tests, but not run against Cloudflare.
#   kubectl -n portolan create secret generic cloudflare --from-literal=token=<a token that edits the zone's DNS>
externalDns:
  enabled: true
  provider: cloudflare
  podTemplate:
    spec:
      containers:
        - name: external-dns
          env:
            - name: CF_API_TOKEN
              valueFrom:
                secretKeyRef: {name: cloudflare, key: token}
# Cloudflare takes no TTL below 60 s on most plans, so give each entry of zones nameserverTtlSeconds: 60.
