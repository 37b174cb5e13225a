# Carries the delegation to Azure DNS, with workload identity. Rendered by the tests, but not run against Azure.
#   kubectl -n portolan create secret generic azure-dns --from-file=azure.json
# azure.json holds subscriptionId, resourceGroup and "useWorkloadIdentityExtension": true.
externalDns:
  enabled: true
  provider: azure
  extraArgs:
    - --azure-config-file=/etc/azure/azure.json
  serviceAccountAnnotations:
    azure.workload.identity/client-id: 00000000-0000-0000-0000-000000000000
  podTemplate:
    metadata:
      labels:
        azure.workload.identity/use: "true"
    spec:
      containers:
        - name: external-dns
          volumeMounts:
            - {name: azure, mountPath: /etc/azure, readOnly: true}
      volumes:
        - name: azure
          secret: {secretName: azure-dns}
