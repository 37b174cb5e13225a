{{- if .Values.monitoring.rules.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: portolan
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- merge dict (.Values.monitoring.rules.labels | default dict) (include "portolan.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  {{- .Files.Get "files/monitoring/rules.yaml" | nindent 2 }}
{{- end }}
