{{- /*
`helm test`: a job that needs more memory than it starts with. Helm waits for pods only, so a pod waits for the job.
All the objects have the pod's name, because `helm test --logs` looks for a pod under the name of each.
*/}}
{{- define "memory-aware-jobs.test.hook" -}}
helm.sh/hook: test
helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}

{{- define "memory-aware-jobs.test.rules" -}}
- apiGroups: [memoryaware.dev]
  resources: [memoryawarejobs]
  resourceNames: [{{ quote . }}]
  verbs: [get]
{{- end }}

{{- $name := printf "%s-test" (include "memory-aware-jobs.fullname" .) }}
{{- $namespace := include "memory-aware-jobs.jobNamespace" . }}
{{- $hook := include "memory-aware-jobs.test.hook" . }}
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
  "name" $name
  "account" $name
  "rules" (include "memory-aware-jobs.test.rules" $name)
  "namespaces" (list $namespace)
  "annotations" $hook
) }}
{{- end }}
---
apiVersion: memoryaware.dev/v1alpha1
kind: MemoryAwareJob
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
  labels: {{- include "memory-aware-jobs.labels" . | nindent 4 }}
  annotations: {{- nindent 4 $hook }}
spec:
  backoffLimit: 0
  memory: {max: 256Mi}
  template:
    spec:
      automountServiceAccountToken: false
      {{- include "memory-aware-jobs.podSettings" . | nindent 6 }}
      containers:
        - name: main
          {{- include "memory-aware-jobs.containerSettings" . | nindent 10 }}
          command: [python, -c, "data = b'x' * (80 << 20)"]
          resources:
            requests: {cpu: 10m}
            limits: {memory: 64Mi}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "memory-aware-jobs.labels" . | nindent 4 }}
    app.kubernetes.io/component: test
  annotations:
    helm.sh/hook: test
    helm.sh/hook-weight: "1"
    # Kept for its log.
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  restartPolicy: Never
  serviceAccountName: {{ $name }}
  {{- include "memory-aware-jobs.podSettings" . | nindent 2 }}
  containers:
    - name: wait
      {{- include "memory-aware-jobs.containerSettings" . | nindent 6 }}
      command:
        - python
        - -uc
        - | {{- .Files.Get "scripts/wait_for_job.py" | trim | nindent 10 }}
      args: [{{ quote $namespace }}, {{ quote $name }}]
      resources: {{- toYaml .Values.resources | nindent 8 }}
