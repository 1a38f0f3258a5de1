apiVersion: v1
kind: Service
metadata:
  name: {{ include "memory-aware-jobs.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "memory-aware-jobs.labels" . | nindent 4 }}
    app.kubernetes.io/component: operator
spec:
  # Headless: each replica has its own metrics.
  clusterIP: None
  selector: {{- include "memory-aware-jobs.operatorSelector" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ int .Values.healthPort }}
      targetPort: metrics
