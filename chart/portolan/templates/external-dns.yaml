{{- define "portolan.pod.externalDns" -}}
{{- $values := .Values.externalDns }}
{{- $k8gb := .Values.compat.k8gb.enabled }}
{{- $domains := $values.domainFilters }}
{{- if not $domains }}
  {{- range .Values.zones }}{{ $domains = append $domains (include "portolan.parent" .) }}{{ end }}
{{- end }}
spec:
  containers:
    - name: external-dns
      args:
        - {{ printf "--provider=%s" (required "externalDns.provider is required, such as aws or rfc2136" $values.provider) | quote }}
        - --source=crd
        - --namespace={{ .Release.Namespace }}
        - --label-filter=portolan.dev/dnstype=extdns
        - --managed-record-types=A
        - --managed-record-types=AAAA
        - --managed-record-types=NS
        - --policy=sync
        - --registry=txt
        {{- /* k8gb's defaults keep the geo tag as it was typed, and a takeover must match them. */}}
        - {{ printf "--txt-owner-id=%s" ($values.txtOwnerId | default (ternary (printf "k8gb-%s" .Values.geoTag) (printf "portolan-%s" (lower .Values.geoTag)) $k8gb)) | quote }}
        - {{ printf "--txt-prefix=%s" ($values.txtPrefix | default (ternary (printf "k8gb-%s-" .Values.geoTag) "portolan-" $k8gb)) | quote }}
        {{- range uniq $domains }}
        - {{ printf "--domain-filter=%s" . | quote }}
        {{- end }}
        - --interval={{ int $values.intervalSeconds }}s
        - --events
        - --log-level={{ .Values.log.level | replace "warn" "warning" }}
        - --log-format={{ .Values.log.format }}
        {{- if eq $values.provider "rfc2136" }}
        {{- /* Without a transfer it sees an empty zone, and so never removes an old address. */}}
        {{- if not (regexMatch "--rfc2136-(tsig-)?axfr" (join " " $values.extraArgs)) }}
          {{- fail "externalDns.extraArgs needs --rfc2136-tsig-axfr (--rfc2136-axfr from external-dns v0.22): without it, old glue is never removed" }}
        {{- end }}
        {{- end }}
        {{- range $values.extraArgs }}
        - {{ quote . }}
        {{- end }}
      ports:
        - {name: metrics, containerPort: 7979, protocol: TCP}
      readinessProbe:
        httpGet: {path: /healthz, port: metrics}
        periodSeconds: 5
        timeoutSeconds: 5
      livenessProbe:
        httpGet: {path: /healthz, port: metrics}
        periodSeconds: 10
        timeoutSeconds: 5
        failureThreshold: 6
      resources:
        requests: {cpu: 10m, memory: 64Mi}
{{- end }}

{{- if .Values.externalDns.enabled }}
{{- $component := list . "external-dns" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "portolan.metadata" $component | nindent 2 }}
  {{- with .Values.externalDns.serviceAccountAnnotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
---
# One namespace only: a label that any team can set must not write to the parent zone.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "portolan.metadata" $component | nindent 2 }}
rules:
  - apiGroups: [externaldns.k8s.io]
    resources: [dnsendpoints]
    verbs: [get, list, watch]
  - apiGroups: [externaldns.k8s.io]
    resources: [dnsendpoints/status]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "portolan.metadata" $component | nindent 2 }}
{{ include "portolan.binding" (list . "Role" "external-dns") }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "portolan.metadata" $component | nindent 2 }}
spec:
  # It elects no leader, so two must never run at once.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "portolan.selector" $component | nindent 6 }}
  template:
    {{- include "portolan.pod" (dict "root" . "component" "external-dns" "container" "external-dns" "image" .Values.externalDns.image
      "layers" (list (include "portolan.pod.externalDns" .))
      "patch" .Values.externalDns.podTemplate "value" "externalDns.podTemplate") | nindent 4 }}
{{- end }}
