{{- define "memory-aware-jobs.name" -}}
{{- default .Chart.Name .Values.nameOverride | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* Short enough to take a suffix and still be a label's value. */}}
{{- define "memory-aware-jobs.fullname" -}}
{{- $name := include "memory-aware-jobs.name" . }}
{{- $joined := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- default $joined .Values.fullnameOverride | trunc 53 | trimSuffix "-" }}
{{- end }}

{{/* For objects outside the release's namespace, where two releases of the same name would collide. */}}
{{- define "memory-aware-jobs.clusterName" -}}
{{ include "memory-aware-jobs.fullname" . }}:{{ .Release.Namespace }}
{{- end }}

{{- define "memory-aware-jobs.serviceAccountName" -}}
{{- if .Values.serviceAccount.create }}
{{- default (include "memory-aware-jobs.fullname" .) .Values.serviceAccount.name }}
{{- else }}
{{- required "serviceAccount.name is needed when serviceAccount.create is false" .Values.serviceAccount.name }}
{{- end }}
{{- end }}

{{/* Shared by all the release's pods. A selector must add app.kubernetes.io/component. */}}
{{- define "memory-aware-jobs.selectorLabels" -}}
app.kubernetes.io/name: {{ include "memory-aware-jobs.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "memory-aware-jobs.operatorSelector" -}}
{{ include "memory-aware-jobs.selectorLabels" . }}
app.kubernetes.io/component: operator
{{- end }}

{{- define "memory-aware-jobs.labels" -}}
{{ include "memory-aware-jobs.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | trimSuffix "-" }}
{{- with .Values.commonLabels }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* Takes a list: the chart's context, and more labels, which win. */}}
{{- define "memory-aware-jobs.labelsWith" -}}
{{- merge (dict) (last . | default dict) (include "memory-aware-jobs.labels" (first .) | fromYaml) | toYaml }}
{{- end }}

{{- define "memory-aware-jobs.image" -}}
{{- with .Values.image }}
{{- if .digest }}
{{- .repository }}@{{ .digest }}
{{- else }}
{{- /* A values file's 20260101 arrives as a float, which would print as 2.0260101e+07. */}}
{{- .repository }}:{{ kindIs "float64" .tag | ternary (int64 .tag) .tag | default $.Chart.AppVersion }}
{{- end }}
{{- end }}
{{- end }}

{{/* A namespace in which this release runs jobs: its own, if it can. */}}
{{- define "memory-aware-jobs.jobNamespace" -}}
{{- if or (not .Values.namespaces) (has .Release.Namespace .Values.namespaces) }}
{{- .Release.Namespace }}
{{- else }}
{{- first .Values.namespaces }}
{{- end }}
{{- end }}

{{/* The part of a pod's spec that the operator and the hooks share. */}}
{{- define "memory-aware-jobs.podSettings" -}}
enableServiceLinks: false
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" }}
{{- with get $.Values $key }}
{{ toYaml (dict $key .) }}
{{- end }}
{{- end }}
{{- end }}

{{- define "memory-aware-jobs.containerSettings" -}}
image: {{ include "memory-aware-jobs.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
{{- end }}

{{/* The flags that the operator and the uninstall hook share. */}}
{{- define "memory-aware-jobs.commonArgs" -}}
- --qps={{ int .Values.qps }}
- --log-level={{ .Values.log.level }}
- --log-format={{ .Values.log.format }}
{{- range .Values.namespaces }}
- --namespace={{ . }}
{{- end }}
{{- end }}

{{/* Not empty if the operator samples the metrics API. An upgrade with --reuse-values may lack the value. */}}
{{- define "memory-aware-jobs.samples" -}}
{{- if and (dig "enabled" true (.Values.metricsApi | default dict)) (not .Values.agent.enabled) }}true{{ end }}
{{- end }}
