# Carries the delegation to Google Cloud DNS, with workload identity.
# Rendered by the tests, but not run against Google Cloud.
externalDns:
  enabled: true
  provider: google
  extraArgs:
    - --google-project=my-project
  serviceAccountAnnotations:
    iam.gke.io/gcp-service-account: portolan-external-dns@my-project.iam.gserviceaccount.com
