{{- if .Values.monitoring.dashboard.enabled }}
{{- /* grafana_dashboard is the label that the sidecar of Grafana's chart looks for by default. */}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: portolan-dashboard
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- merge dict (.Values.monitoring.dashboard.labels | default dict) (dict "grafana_dashboard" "1") (include "portolan.labels" . | fromYaml) | toYaml | nindent 4 }}
data:
  portolan.json: |
    {{- .Files.Get "files/monitoring/dashboard.json" | nindent 4 }}
{{- end }}
