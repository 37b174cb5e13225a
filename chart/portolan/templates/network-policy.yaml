{{- if .Values.networkPolicy.enabled }}
{{- /* Egress stays open: peers, probes, the parent zone and the API server can be anywhere. */}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: portolan
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "portolan.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- omit (include "portolan.selector" (list . "any") | fromYaml) "app.kubernetes.io/component" | toYaml | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - {port: 5353, protocol: UDP}
        - {port: 5353, protocol: TCP}
    - ports:
        - {port: 8080, protocol: TCP}
        {{- if .Values.externalDns.enabled }}
        - {port: 7979, protocol: TCP}
        {{- end }}
      from:
        {{- .Values.networkPolicy.metricsFrom | default (list (dict "namespaceSelector" dict)) | toYaml | nindent 8 }}
{{- end }}
