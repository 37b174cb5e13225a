{{/* The endpoints that publishing comes to, complete and checked, as a JSON list. */}}
{{- define "portolan.endpoints" -}}
{{- $merge := eq .Values.publishing.mode "Merge" }}
{{- $default := dict "name" "dns" "serviceType" "LoadBalancer" "ports" (list
  (dict "name" "dns-udp" "port" 53 "protocol" "UDP")
  (dict "name" "dns-tcp" "port" 53 "protocol" "TCP")) }}
{{- $endpoints := dict }}
{{- range $entry := .Values.publishing.endpoints }}
  {{- $path := printf "publishing.endpoints[%s]" $entry.name }}
  {{- if hasKey $endpoints $entry.name }}{{ fail (printf "%s is listed twice" $path) }}{{ end }}
  {{- if and (ne $entry.name "dns") (not $entry.create) }}
    {{- fail (printf "%s: the only known endpoint is \"dns\". To add another, set create: true" $path) }}
  {{- end }}
  {{- $endpoint := deepCopy $entry }}
  {{- if $merge }}
    {{- $_ := set $endpoint "serviceType" ($entry.serviceType | default $default.serviceType) }}
    {{- if or (eq $entry.name "dns") (not $entry.ports) }}
      {{- $_ := set $endpoint "ports" (deepCopy $default.ports) }}
      {{- include "portolan.patch.list" (dict "target" $endpoint "field" "ports" "key" "name" "patch" ($entry.ports | default list) "path" $path) }}
    {{- end }}
  {{- end }}
  {{- include "portolan.endpoints.check" (dict "endpoint" $endpoint "path" $path) }}
  {{- $_ := set $endpoints $entry.name $endpoint }}
{{- end }}
{{- if and $merge (not (hasKey $endpoints "dns")) }}{{ $_ := set $endpoints "dns" $default }}{{ end }}

{{- $result := list }}
{{- $services := dict "portolan-controller-metrics" "the metrics" "portolan-nameserver-metrics" "the metrics" }}
{{- range $name, $endpoint := $endpoints }}
  {{- $service := $endpoint.serviceName | default (printf "portolan-%s" $name) }}
  {{- with get $services $service }}
    {{- fail (printf "publishing.endpoints[%s]: the Service %s is already that of %s" $name $service .) }}
  {{- end }}
  {{- $_ := set $services $service (printf "the endpoint %s" $name) }}
  {{- $result = append $result (set $endpoint "serviceName" $service) }}
{{- end }}
{{- toJson $result }}
{{- end }}

{{- define "portolan.endpoints.check" -}}
{{- range list "serviceType" "ports" }}
  {{- if not (get $.endpoint .) }}{{ fail (printf "%s needs %s: mode Replace keeps no default" $.path .) }}{{ end }}
{{- end }}
{{- $type := .endpoint.serviceType }}
{{- $seen := list }}
{{- range .endpoint.ports }}
  {{- if not (and .port .protocol) }}
    {{- fail (printf "%s: the port %s needs a port and a protocol. Only dns-udp and dns-tcp of the endpoint dns have defaults, in mode Merge" $.path .name) }}
  {{- end }}
  {{- range list .name (printf "%v/%s" .port .protocol) }}
    {{- if has . $seen }}{{ fail (printf "%s has the port %s twice" $.path .) }}{{ end }}
    {{- $seen = append $seen . }}
  {{- end }}
  {{- if and .nodePort (eq $type "ClusterIP") }}{{ fail (printf "%s: a ClusterIP Service has no nodePort" $.path) }}{{ end }}
{{- end }}
{{- range list "loadBalancerClass" "loadBalancerIP" "loadBalancerSourceRanges" }}
  {{- if and (get $.endpoint .) (ne $type "LoadBalancer") }}{{ fail (printf "%s: %s needs serviceType LoadBalancer" $.path .) }}{{ end }}
{{- end }}
{{- if and .endpoint.externalTrafficPolicy (eq $type "ClusterIP") (not .endpoint.externalIPs) }}
  {{- fail (printf "%s: externalTrafficPolicy needs externalIPs, or another serviceType than ClusterIP" .path) }}
{{- end }}
{{- end }}
