{{- define "eventing-cassandra.labels" -}}
app.kubernetes.io/instance: {{ quote .Release.Name }}
app.kubernetes.io/managed-by: {{ quote .Release.Service }}
app.kubernetes.io/version: {{ .Chart.AppVersion | trunc 63 | trimAll "._-" | quote }}
{{- end }}

{{/* The controller reads its own settings for metrics and traces only at start, so a change must restart it. */}}
{{- define "eventing-cassandra.restartAnnotations" -}}
checksum/observability: {{ include "eventing-cassandra.settings" (list . "observability" dict) | sha256sum | quote }}
{{- end }}

{{/* The image of a program. It takes the root and the program's name. */}}
{{- define "eventing-cassandra.image" -}}
{{- $root := index . 0 }}
{{- $program := index . 1 }}
{{- $image := $root.Values.image }}
{{- $repository := required "set image.repository to where the images are, or install the chart from a release" $image.repository }}
{{- $reference := printf "%s/%s:%s" (trimSuffix "/" $repository) $program ($image.tag | default $root.Chart.AppVersion) }}
{{- $digest := get ($image.digests | default dict) $program }}
{{- if and $digest (not $image.tag) }}
  {{- $reference = printf "%s@%s" $reference $digest }}
{{- end }}
{{- quote $reference }}
{{- end }}

{{/* The data of the ConfigMap config-NAME. It takes the root, NAME and the shipped data. */}}
{{- define "eventing-cassandra.settings" -}}
{{- $values := (index . 0).Values }}
{{- $name := index . 1 }}
{{- $data := index . 2 }}
{{- if eq $name "sinks" }}
  {{- $_ := set $data "allowed-hosts" (join "\n" $values.allowedHosts) }}
{{- else if eq $name "logging" }}
  {{- $data = mergeOverwrite $data $values.logging }}
{{- else if eq $name "observability" }}
  {{- if $values.monitoring.enabled }}
    {{- $_ := set $data "metrics-protocol" "prometheus" }}
  {{- end }}
  {{- $data = mergeOverwrite $data $values.observability }}
{{- else if eq $name "adapters" }}
  {{- range $key, $value := $values.adapters }}
    {{- if kindIs "string" $value }}
      {{- with $value }}{{ $_ := set $data (kebabcase $key) . }}{{ end }}
    {{- else if or $value (not (has (kindOf $value) (list "map" "slice"))) }}
      {{- $_ := set $data (kebabcase $key) (toYaml $value) }}
    {{- end }}
  {{- end }}
  {{- $secrets := list }}
  {{- range $values.imagePullSecrets }}
    {{- $secrets = append $secrets .name }}
  {{- end }}
  {{- with $secrets }}{{ $_ := set $data "image-pull-secrets" (join "," .) }}{{ end }}
{{- end }}
{{- toJson $data }}
{{- end }}
