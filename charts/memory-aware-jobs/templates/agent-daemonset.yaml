{{- if .Values.agent.enabled }}
{{- $name := printf "%s-agent" (include "memory-aware-jobs.fullname" .) }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "memory-aware-jobs.labels" . | nindent 4 }}
    app.kubernetes.io/component: agent
spec:
  updateStrategy:
    # No surge: two agents on one node would undo each other's brakes.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 10%}
  selector:
    matchLabels:
      {{- include "memory-aware-jobs.selectorLabels" . | nindent 6 }}
      app.kubernetes.io/component: agent
  template:
    metadata:
      labels:
        {{- include "memory-aware-jobs.labels" . | nindent 8 }}
        app.kubernetes.io/component: agent
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $key := list "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values.agent $key }}
      {{- toYaml (dict $key .) | nindent 6 }}
      {{- end }}
      {{- end }}
      securityContext:
        # Only root is given capabilities. With --drop-root the agent becomes 65532 at once, and keeps SYSLOG alone.
        runAsUser: 0
        runAsGroup: 65532
        # So that it can still read its token.
        fsGroup: 65532
        {{- with .Values.agent.seLinuxOptions }}
        seLinuxOptions: {{- toYaml . | nindent 10 }}
        {{- end }}
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: agent
          image: {{ include "memory-aware-jobs.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          terminationMessagePolicy: FallbackToLogsOnError
          command: [memoryaware-agent]
          args:
            - --cgroups=/host/cgroup
            - --drop-root
            - --health-port={{ int .Values.healthPort }}
            {{- if .Values.agent.brake }}
            - --brake
            {{- end }}
            {{- range .Values.namespaces }}
            - --namespace={{ . }}
            {{- end }}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [SETUID, SYSLOG]
          volumeMounts:
            - name: cgroup
              mountPath: /host/cgroup
              readOnly: {{ not .Values.agent.brake }}
              {{- if and (not .Values.agent.brake) (semverCompare ">=1.31-0" .Capabilities.KubeVersion.Version) }}
              recursiveReadOnly: IfPossible
              {{- end }}
          ports:
            - name: health
              containerPort: {{ int .Values.healthPort }}
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 5
          resources: {{- toYaml .Values.agent.resources | nindent 12 }}
      volumes:
        - name: cgroup
          hostPath: {path: /sys/fs/cgroup, type: Directory}
{{- end }}
