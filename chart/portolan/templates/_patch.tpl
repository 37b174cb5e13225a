{{/*
A strategic merge patch of a PodTemplateSpec, as `kubectl patch --type strategic` applies it.
Templates return only text, so these change "target" in place. "path" names the value for errors.
*/}}

{{- define "portolan.patch.map" -}}
{{- $target := .target }}
{{- $directive := get .patch "$patch" }}
{{- if not (has $directive (list "" "replace" "delete")) }}
  {{- fail (printf "%s: $patch is replace or delete, not %v" .path $directive) }}
{{- end }}
{{- $retained := get .patch "$retainKeys" }}
{{- range keys $target }}
  {{- if or $directive (and $retained (not (has . $retained))) }}{{ $_ := unset $target . }}{{ end }}
{{- end }}
{{- $mergeKeys := dict
  "containers" "name" "initContainers" "name" "env" "name" "volumes" "name" "imagePullSecrets" "name"
  "resourceClaims" "name" "schedulingGates" "name" "volumeMounts" "mountPath" "volumeDevices" "devicePath"
  "ports" "containerPort" "hostAliases" "ip" "topologySpreadConstraints" "topologyKey" }}
{{- range $key, $value := ternary dict (omit .patch "$patch" "$retainKeys") (eq $directive "delete") }}
  {{- $path := printf "%s.%s" $.path $key }}
  {{- if hasPrefix "$" $key }}
    {{- fail (printf "%s: the only directives are $patch and $retainKeys" $path) }}
  {{- else if kindIs "invalid" $value }}
    {{- $_ := unset $target $key }}
  {{- else if kindIs "map" $value }}
    {{- if not (kindIs "map" (get $target $key)) }}{{ $_ := set $target $key dict }}{{ end }}
    {{- include "portolan.patch.map" (dict "target" (get $target $key) "patch" $value "path" $path) }}
  {{- else if and (kindIs "slice" $value) (hasKey $mergeKeys $key) }}
    {{- include "portolan.patch.list" (dict "target" $target "field" $key "key" (get $mergeKeys $key) "patch" $value "path" $path) }}
  {{- else }}
    {{- $_ := set $target $key $value }}
  {{- end }}
{{- end }}
{{- end }}

{{/* Merges the list "patch" into the list "field" of "target", matching entries by "key". */}}
{{- define "portolan.patch.list" -}}
{{- $old := get .target .field | default list }}
{{- $entries := list }}
{{- range $entry := .patch }}
  {{- if not (kindIs "map" $entry) }}{{ fail (printf "%s: an entry is a map with a %s" $.path $.key) }}{{ end }}
  {{- if eq (get $entry "$patch") "replace" }}
    {{- $old = list }}
  {{- else if not (hasKey $entry $.key) }}
    {{- fail (printf "%s: an entry has no %s, by which it is merged" $.path $.key) }}
  {{- else if eq (get $entry "$patch") "delete" }}
    {{- $kept := list }}
    {{- range $old }}
      {{- if ne (get . $.key | toString) (get $entry $.key | toString) }}{{ $kept = append $kept . }}{{ end }}
    {{- end }}
    {{- $old = $kept }}
  {{- else }}
    {{- $entries = append $entries $entry }}
  {{- end }}
{{- end }}

{{- /* "at" is an entry's place in the old list, or -1. */}}
{{- $patched := list }}
{{- $touched := list }}
{{- range $entry := $entries }}
  {{- $at := -1 }}
  {{- range $i, $candidate := $old }}
    {{- if eq (get $candidate $.key | toString) (get $entry $.key | toString) }}
      {{- /* DNS uses one port number twice. kubectl would overwrite the first; the protocol tells them apart. */}}
      {{- if or (lt $at 0) (and $entry.protocol (eq $entry.protocol $candidate.protocol)) }}{{ $at = $i }}{{ end }}
    {{- end }}
  {{- end }}
  {{- $merged := dict }}
  {{- if ge $at 0 }}{{ $merged = index $old $at }}{{ end }}
  {{- include "portolan.patch.map" (dict "target" $merged "patch" $entry "path" (printf "%s[%v]" $.path (get $entry $.key))) }}
  {{- if or (lt $at 0) (not (has $at $touched)) }}{{ $patched = append $patched (dict "at" $at "entry" $merged) }}{{ end }}
  {{- $touched = append $touched $at }}
{{- end }}

{{- /* kubectl's order: that of the patch, with each untouched entry before the first old entry that it preceded. */}}
{{- $result := list }}
{{- range $next := append $patched (dict "at" (len $old)) }}
  {{- range $i, $entry := $old }}
    {{- if and (lt $i $next.at) (not (has $i $touched)) }}
      {{- $result = append $result $entry }}
      {{- $touched = append $touched $i }}
    {{- end }}
  {{- end }}
  {{- with $next.entry }}{{ $result = append $result . }}{{ end }}
{{- end }}
{{- $_ := set .target .field $result }}
{{- end }}
