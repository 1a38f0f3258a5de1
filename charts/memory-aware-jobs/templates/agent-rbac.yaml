{{- /* RBAC cannot tell one node's pods from another's. agent-policy.yaml narrows the patch. */}}
{{- define "memory-aware-jobs.rules.agent" -}}
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch, patch]
{{- end }}

{{- if .Values.agent.enabled }}
{{- $name := printf "%s-agent" (include "memory-aware-jobs.fullname" .) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "memory-aware-jobs.labels" . | nindent 4 }}
{{- if .Values.rbac.create }}
{{- include "memory-aware-jobs.grant" (dict
  "root" .
  "name" (printf "%s:agent" (include "memory-aware-jobs.clusterName" .))
  "account" $name
  "rules" (include "memory-aware-jobs.rules.agent" .)
  "namespaces" .Values.namespaces
) }}
{{- end }}
{{- end }}
