{{- if .Values.podDisruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "memory-aware-jobs.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "memory-aware-jobs.labels" . | nindent 4 }}
spec:
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "memory-aware-jobs.operatorSelector" . | nindent 6 }}
{{- end }}
