{{- /* The operator's rights. docs/operating.md gives the reason for each, and a test holds the two together. */}}

{{- define "memory-aware-jobs.rules.jobs" -}}
- apiGroups: [memoryaware.dev]
  resources: [memoryawarejobs]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [memoryaware.dev]
  resources: [memoryawarejobs/status, memoryawarejobs/finalizers]
  verbs: [update]
- apiGroups: [memoryaware.dev]
  resources: [memoryprofiles]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [memoryaware.dev]
  resources: [memorypolicies]
  verbs: [list, watch]
- apiGroups: [memoryaware.dev]
  resources: [memorypolicies/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [pods/resize]
  verbs: [patch]
{{- if .Values.rbac.readLogs }}
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
{{- end }}
{{- if include "memory-aware-jobs.samples" . }}
- apiGroups: [metrics.k8s.io]
  resources: [pods]
  verbs: [list]
{{- end }}
- apiGroups: [""]
  resources: [events]
  verbs: [list, watch, create, patch]
- apiGroups: [""]
  resources: [limitranges, resourcequotas]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [get]
- apiGroups: [kueue.x-k8s.io]
  resources: [localqueues]
  verbs: [get]
- apiGroups: [kueue.x-k8s.io]
  resources: [workloads]
  verbs: [list]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, list, watch, patch]
- apiGroups: [batch]
  resources: [cronjobs]
  verbs: [get, patch]
- apiGroups: [batch]
  resources: [jobs/status, jobs/finalizers]
  verbs: [update]
- apiGroups: [batch]
  resources: [cronjobs]
  verbs: [list, watch]
{{- end }}

{{- define "memory-aware-jobs.rules.lease" -}}
# RBAC cannot limit a create by name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ include "memory-aware-jobs.fullname" . | quote }}]
  verbs: [get, update]
{{- end }}

{{- define "memory-aware-jobs.rules.namespaces" -}}
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
{{- end }}

{{- define "memory-aware-jobs.rules.certificate" -}}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ (include "memory-aware-jobs.admission" . | fromYaml).secret | quote }}]
  verbs: [get, list, watch, patch]
{{- end }}

{{- define "memory-aware-jobs.rules.ca-bundle" -}}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations]
  resourceNames: [{{ (include "memory-aware-jobs.admission" . | fromYaml).configuration | quote }}]
  verbs: [get, list, watch, patch]
{{- end }}

{{- define "memory-aware-jobs.rules.nodes" -}}
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [daemonsets]
  verbs: [list]
- apiGroups: [""]
  resources: [persistentvolumes]
  verbs: [get]
- apiGroups: [scheduling.k8s.io]
  resources: [priorityclasses]
  verbs: [list, watch]
- apiGroups: [kueue.x-k8s.io]
  resources: [clusterqueues]
  verbs: [get]
{{- end }}

{{- define "memory-aware-jobs.rules.node-events" -}}
- apiGroups: [""]
  resources: [events]
  verbs: [list]
{{- end }}

{{- if .Values.rbac.create }}
{{- /* Each set of rules above, and the namespaces in which it holds. */}}
{{- $scopes := dict "jobs" .Values.namespaces "lease" (list .Release.Namespace) }}
{{- if or (not .Values.namespaces) (include "memory-aware-jobs.defaultPolicy" .) }}
{{- $_ := set $scopes "namespaces" list }}
{{- end }}
{{- $admission := include "memory-aware-jobs.admission" . | fromYaml }}
{{- if and $admission.enabled $admission.ownCertificate }}
{{- $_ := set $scopes "certificate" (list .Release.Namespace) }}
{{- $_ := set $scopes "ca-bundle" list }}
{{- end }}
{{- if .Values.rbac.readNodes }}
{{- $_ := set $scopes "nodes" list }}
{{- if and .Values.namespaces (not (has "default" .Values.namespaces)) }}
{{- $_ := set $scopes "node-events" (list "default") }}
{{- end }}
{{- end }}
{{- range $purpose, $namespaces := $scopes }}
{{- include "memory-aware-jobs.grant" (dict
  "root" $
  "name" (printf "%s:%s" (include "memory-aware-jobs.clusterName" $) $purpose)
  "account" (include "memory-aware-jobs.serviceAccountName" $)
  "rules" (include (print "memory-aware-jobs.rules." $purpose) $)
  "namespaces" $namespaces
) }}
{{- end }}
{{- end }}
