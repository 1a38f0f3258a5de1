{{- if .Values.metrics.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "memory-aware-jobs.fullname" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "memory-aware-jobs.labelsWith" (list . .Values.metrics.dashboard.labels) | nindent 4 }}
data: {{- (.Files.Glob "dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
