{{- if .Values.compat.k8gb.installCRDs }}
{{- if not .Values.compat.k8gb.enabled }}
{{- fail "compat.k8gb.installCRDs needs compat.k8gb.enabled: without it nothing reads k8gb's objects" }}
{{- end }}
{{- $gslbs := .Files.Get "files/k8gb/k8gb.io_gslbs.yaml" }}
{{- $legacy := fromYaml $gslbs }}
{{- $_ := set $legacy.metadata "name" "gslbs.k8gb.absa.oss" }}
{{- $_ = set $legacy.spec "group" "k8gb.absa.oss" }}
{{- range list (fromYaml $gslbs) $legacy (.Files.Get "files/k8gb/k8gb.io_zonedelegations.yaml" | fromYaml) }}
{{- /* Deleting a CRD deletes its objects, and their Ingresses with them. */}}
{{- $_ = set .metadata "annotations" (dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false") }}
---
{{ toYaml . }}
{{- end }}
{{- end }}
