{{- $admission := include "memory-aware-jobs.admission" . | fromYaml -}}
{{- $defaultPolicy := include "memory-aware-jobs.defaultPolicy" . -}}
{{- $mountsCertificate := and $admission.enabled (not $admission.ownCertificate) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "memory-aware-jobs.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "memory-aware-jobs.labels" . | nindent 4 }}
    app.kubernetes.io/component: operator
  {{- with $defaultPolicy }}
    # For kubectl maj, which finds the default policy here.
    memoryaware.dev/default-policy: "true"
  annotations:
    memoryaware.dev/default-policy: {{ quote . }}
  {{- end }}
spec:
  replicas: {{ int .Values.replicas }}
  strategy:
    {{- if .Values.hostNetwork }}
    # A replica holds its node's ports, so a new one may have nowhere to go until an old one has gone.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
    {{- else }}
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels: {{- include "memory-aware-jobs.operatorSelector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "memory-aware-jobs.labels" . | nindent 8 }}
        app.kubernetes.io/component: operator
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "memory-aware-jobs.serviceAccountName" . }}
      {{- include "memory-aware-jobs.podSettings" . | nindent 6 }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      affinity:
        {{- if .Values.affinity }}
        {{- toYaml .Values.affinity | nindent 8 }}
        {{- else }}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "memory-aware-jobs.operatorSelector" . | nindent 20 }}
        {{- end }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: operator
          {{- include "memory-aware-jobs.containerSettings" . | nindent 10 }}
          command: [memoryaware-operator]
          args:
            {{- /* Even for one replica: during an upgrade there are two. */}}
            - --leader-elect
            - --lease-name={{ include "memory-aware-jobs.fullname" . }}
            - --health-port={{ int .Values.healthPort }}
            - --autoscaler-wait={{ int .Values.autoscalerWaitSeconds }}
            {{- include "memory-aware-jobs.commonArgs" . | nindent 12 }}
            {{- with .Values.maxMemory }}
            - --max-memory={{ . }}
            {{- end }}
            {{- with $defaultPolicy }}
            {{- /* The kubelet would expand $(NAME). */}}
            - {{ print "--default-policy=" . | replace "$" "$$" | quote }}
            {{- end }}
            {{- with .Values.maxProfiles }}
            - --max-profiles={{ int . }}
            {{- end }}
            {{- if .Values.agent.enabled }}
            - --agent
            {{- end }}
            {{- if $admission.enabled }}
            - --webhook-port={{ int $admission.port }}
            {{- if $admission.ownCertificate }}
            - --webhook-secret={{ $admission.secret }}
            - --webhook-configuration={{ $admission.configuration }}
            {{- end }}
            {{- end }}
            {{- if not (include "memory-aware-jobs.samples" .) }}
            - --no-metrics-api
            {{- end }}
            {{- if not .Values.rbac.readLogs }}
            - --no-read-logs
            {{- end }}
            {{- if .Values.quoteLogs }}
            - --quote-logs
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with .Values.extraEnv }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: metrics
              containerPort: {{ int .Values.healthPort }}
            {{- if $admission.enabled }}
            - name: webhook
              containerPort: {{ int $admission.port }}
            {{- end }}
          {{- if $mountsCertificate }}
          volumeMounts:
            - {name: webhook, mountPath: /etc/memoryaware/webhook, readOnly: true}
          {{- end }}
          {{- if $admission.enabled }}
          lifecycle:
            # The API server goes on calling a stopping replica's webhook until it has heard that it is gone.
            preStop:
              sleep: {seconds: 2}
          {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
      {{- if $mountsCertificate }}
      volumes:
        - name: webhook
          # Optional, so that jobs run while cert-manager has yet to issue it.
          secret: {secretName: {{ quote $admission.secret }}, optional: true}
      {{- end }}
