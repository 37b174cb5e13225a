{{- /* No annotations here: portolan.dev/drain belongs to whoever sets it, and an upgrade must leave it. */}}
{{- range .Values.zones }}
---
apiVersion: portolan.dev/v1beta1
kind: GslbZone
metadata:
  name: {{ quote .name }}
  labels:
    {{- include "portolan.labels" $ | nindent 4 }}
spec:
  {{- omit . "name" | toYaml | nindent 2 }}
{{- end }}
