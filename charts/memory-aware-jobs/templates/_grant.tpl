{{/*
Give a service account of the release's namespace some rights: a role and its binding.

  root         the chart's context
  name         of the role and the binding
  account      the service account's name
  rules        as YAML text
  namespaces   where the rights hold; empty means the whole cluster
  annotations  as YAML text; optional
*/}}
{{- define "memory-aware-jobs.grant" -}}
{{- range $namespace := .namespaces | default (list "") }}
{{- $role := empty $namespace | ternary "ClusterRole" "Role" }}
{{- range $kind := list $role (print $role "Binding") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $.name | quote }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "memory-aware-jobs.labels" $.root | nindent 4 }}
  {{- with $.annotations }}
  annotations: {{- nindent 4 . }}
  {{- end }}
{{- if eq $kind $role }}
rules: {{- nindent 2 $.rules }}
{{- else }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $role }}
  name: {{ $.name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ $.account | quote }}
    namespace: {{ $.root.Release.Namespace | quote }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
