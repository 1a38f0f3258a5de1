{{- /*
Two Jobs. The first runs before anything is deleted, and waits for the Jobs that only the operator can finish. The
second releases pods after the deletion, since a running operator would go on making pods with the finalizer. By then
the operator has lost its rights, so the hooks bring an account and rights of their own.
*/}}
{{- define "memory-aware-jobs.uninstall.hook" -}}
helm.sh/hook: {{ . }}
helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}

{{- define "memory-aware-jobs.uninstall.rules" -}}
- apiGroups: [""]
  resources: [pods]
  verbs: [list, patch]
# To wait for the Jobs that name the operator, and leave a Warning on those that remain.
- apiGroups: [batch]
  resources: [jobs, cronjobs]
  verbs: [list]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
# So that no policy goes on saying that it is ready.
- apiGroups: [memoryaware.dev]
  resources: [memorypolicies]
  verbs: [list]
- apiGroups: [memoryaware.dev]
  resources: [memorypolicies/status]
  verbs: [patch]
{{- if (include "memory-aware-jobs.admission" . | fromYaml).enabled }}
# To end the CronJob runs that a policy handed to the operator.
- apiGroups: [batch]
  resources: [jobs/status]
  verbs: [update]
{{- end }}
{{- end }}

{{- define "memory-aware-jobs.uninstall.guard" -}}
# kubectl applies a hook like any other Job, and then it must do nothing.
- apiGroups: [apps]
  resources: [deployments]
  resourceNames: [{{ include "memory-aware-jobs.fullname" . | quote }}]
  verbs: [get]
{{- end }}

{{- if .Values.uninstall.releasePods }}
{{- $name := printf "%s-uninstall" (include "memory-aware-jobs.fullname" .) }}
{{- $hook := include "memory-aware-jobs.uninstall.hook" "pre-delete,post-delete" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "memory-aware-jobs.labels" . | nindent 4 }}
  annotations: {{- nindent 4 $hook }}
{{- if .Values.rbac.create }}
{{- include "memory-aware-jobs.grant" (dict
  "root" .
  "name" (printf "%s:uninstall" (include "memory-aware-jobs.clusterName" .))
  "account" $name
  "rules" (include "memory-aware-jobs.uninstall.rules" .)
  "namespaces" .Values.namespaces
  "annotations" $hook
) }}
{{- include "memory-aware-jobs.grant" (dict
  "root" .
  "name" (printf "%s:uninstall-guard" (include "memory-aware-jobs.clusterName" .))
  "account" $name
  "rules" (include "memory-aware-jobs.uninstall.guard" .)
  "namespaces" (list .Release.Namespace)
  "annotations" $hook
) }}
{{- end }}
{{- $wait := dig "waitSeconds" 60 .Values.uninstall | int }}
{{- range $step := list
  (dict "hook" "pre-delete" "name" (printf "%s-drain" (include "memory-aware-jobs.fullname" .)) "container" "wait-for-jobs" "flag" (printf "--wait-for-jobs=%d" $wait) "retries" 0 "deadline" (add $wait 180))
  (dict "hook" "post-delete" "name" $name "container" "release-pods" "flag" "--release-pods" "retries" 3 "deadline" 240)
}}
{{- with $ }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $step.name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "memory-aware-jobs.labels" . | nindent 4 }}
  annotations:
    {{- include "memory-aware-jobs.uninstall.hook" $step.hook | nindent 4 }}
    helm.sh/hook-weight: "1"
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: {{ $step.retries }}
  # By default, within Helm's timeout of five minutes.
  activeDeadlineSeconds: {{ $step.deadline }}
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      annotations:
        # Or else a policy in this namespace could hand the hook to the operator, and it would wait for itself.
        memoryaware.dev/ignore: "true"
      labels:
        {{- include "memory-aware-jobs.labels" . | nindent 8 }}
        app.kubernetes.io/component: uninstall
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      restartPolicy: Never
      serviceAccountName: {{ $name }}
      {{- include "memory-aware-jobs.podSettings" . | nindent 6 }}
      containers:
        - name: {{ $step.container }}
          {{- include "memory-aware-jobs.containerSettings" . | nindent 10 }}
          command: [memoryaware-operator]
          args:
            - {{ $step.flag }}
            {{- if eq $step.hook "post-delete" }}
            - --unless-deployed={{ include "memory-aware-jobs.fullname" . }}
            {{- end }}
            {{- include "memory-aware-jobs.commonArgs" . | nindent 12 }}
          {{- with .Values.extraEnv }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
{{- end }}
{{- end }}
{{- end }}
