{{- define "portolan.pod.nameserver" -}}
{{- $nameserver := .Values.nameserver -}}
spec:
  terminationGracePeriodSeconds: {{ add $nameserver.shutdownDelaySeconds 20 }}
  containers:
    - name: nameserver
      args:
        - nameserver
        {{- include "portolan.memberArgs" . | nindent 8 }}
        - --listen=:5353
        - --shutdown-delay={{ int $nameserver.shutdownDelaySeconds }}s
        {{- with $nameserver.rateLimit }}
        - --rate-limit={{ int . }}
        {{- end }}
        {{- if $nameserver.logQueries }}
        - --log-queries
        {{- end }}
        {{- with $nameserver.geoipDatabase }}
        - {{ printf "--geoip-database=%s" . | quote }}
        {{- end }}
      ports:
        - {name: dns-udp, containerPort: 5353, protocol: UDP}
        - {name: dns-tcp, containerPort: 5353, protocol: TCP}
      resources:
        requests: {cpu: 100m, memory: 64Mi}
{{- end }}
{{- $component := list . "nameserver" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "portolan.metadata" $component | nindent 2 }}
spec:
  replicas: {{ .Values.nameserver.replicas }}
  # A replica is ready before it has heard its peers. This gives it time to, before an old one stops.
  minReadySeconds: 12
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "portolan.selector" $component | nindent 6 }}
  template:
    {{- include "portolan.pod" (dict "root" . "component" "nameserver" "container" "nameserver" "image" .Values.image
      "layers" (list (include "portolan.pod.member" $component) (include "portolan.pod.nameserver" .))
      "patch" .Values.nameserver.podTemplate "value" "nameserver.podTemplate") | nindent 4 }}
{{- if .Values.nameserver.disruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "portolan.metadata" $component | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "portolan.selector" $component | nindent 6 }}
{{- end }}
