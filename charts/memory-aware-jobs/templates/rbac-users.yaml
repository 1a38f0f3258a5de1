{{- if and .Values.rbac.create .Values.rbac.aggregate }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "memory-aware-jobs.clusterName" . }}:view
  labels:
    {{- include "memory-aware-jobs.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [memoryaware.dev]
    resources: [memoryawarejobs, memoryawarejobs/status, memoryprofiles, memorypolicies]
    verbs: [get, list, watch]
  # `kubectl maj check` reads there how the operator is.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ include "memory-aware-jobs.fullname" . | quote }}]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "memory-aware-jobs.clusterName" . }}:edit
  labels:
    {{- include "memory-aware-jobs.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [memoryaware.dev]
    resources: [memoryawarejobs, memoryprofiles, memorypolicies]
    verbs: [create, update, patch, delete, deletecollection]
{{- end }}
