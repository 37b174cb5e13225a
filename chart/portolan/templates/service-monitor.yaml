{{- if .Values.monitoring.serviceMonitor.enabled }}
{{- /* One Service each, because the job label comes from the Service. */}}
{{- range $name := list "controller" "nameserver" }}
apiVersion: v1
kind: Service
metadata:
  name: portolan-{{ $name }}-metrics
  namespace: {{ quote $.Release.Namespace }}
  labels:
    {{- include "portolan.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $name }}
    portolan.dev/metrics-job: portolan-{{ $name }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "portolan.selector" (list $ $name) | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
---
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: portolan
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- merge dict (.Values.monitoring.serviceMonitor.labels | default dict) (include "portolan.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  jobLabel: portolan.dev/metrics-job
  selector:
    matchExpressions:
      - {key: portolan.dev/metrics-job, operator: Exists}
  endpoints:
    # The alerts need Portolan's own labels, such as zone, which a target label of that name must not displace.
    - {port: metrics, honorLabels: true}
{{- end }}
