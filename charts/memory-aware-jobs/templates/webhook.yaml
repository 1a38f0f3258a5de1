{{- $admission := include "memory-aware-jobs.admission" . | fromYaml }}
{{- if $admission.enabled }}
{{- $name := $admission.name }}
{{- $host := printf "%s.%s.svc" $name .Release.Namespace }}
{{- $authority := "" }}
{{- if eq (int $admission.port) (int .Values.healthPort) }}
{{- fail "admission.port must differ from healthPort" }}
{{- end }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "memory-aware-jobs.labels" . | nindent 4 }}
    app.kubernetes.io/component: webhook
spec:
  selector: {{- include "memory-aware-jobs.operatorSelector" . | nindent 4 }}
  ports:
    - name: webhook
      port: 443
      targetPort: webhook
{{- if $admission.certManager }}
{{- if not $admission.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "memory-aware-jobs.labels" . | nindent 4 }}
spec:
  selfSigned: {}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "memory-aware-jobs.labels" . | nindent 4 }}
spec:
  secretName: {{ $name }}
  dnsNames: [{{ $host | quote }}]
  issuerRef: {{ $admission.issuerRef | default (dict "name" $name) | toJson }}
{{- else if $admission.ownCertificate }}
---
# The operator keeps its certificate here, and writes the caBundle below.
apiVersion: v1
kind: Secret
metadata:
  name: {{ $admission.secret }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "memory-aware-jobs.labels" . | nindent 4 }}
{{- with $admission.keptData }}
{{- $authority = get . "ca.crt" }}
type: kubernetes.io/tls
data: {{- toYaml . | nindent 2 }}
{{- end }}
{{- else }}
{{- $authority = .Values.admission.caBundle | default "" | b64enc }}
{{- $authority = $authority | default (dig "data" "ca.crt" "" (lookup "v1" "Secret" .Release.Namespace $admission.secret)) }}
{{- if not $authority }}
{{- fail (printf "admission.caBundle is needed, since no ca.crt could be read from the Secret %s" $admission.secret) }}
{{- end }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ $admission.configuration }}
  labels: {{- include "memory-aware-jobs.labels" . | nindent 4 }}
  annotations:
    # Otherwise AKS edits namespaceSelector, and the next upgrade fails on the conflict.
    admissions.enforcer/disabled: "true"
  {{- if $admission.ownCertificate }}
    memoryaware.dev/ca-from-secret: {{ quote $admission.secret }}
  {{- end }}
  {{- if $admission.certManager }}
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}
  {{- end }}
webhooks:
  {{- /* Twice over under a default policy: a namespace that it leaves out can still ask for admission by the label. */}}
  {{- $default := include "memory-aware-jobs.defaultPolicy" . | default "{}" | fromJson }}
  {{- range $hook := has $default.mode (list "Assist" "Manage") | ternary (list "policy" "default-policy") (list "policy") }}
  - name: {{ $hook }}.memoryaware.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    # We are called again if a later webhook adds a container, which counts toward every ceiling.
    # Two calls of one second keep the delay within two.
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 1
    clientConfig:
      service:
        name: {{ $name }}
        namespace: {{ $.Release.Namespace | quote }}
        path: /mutate
      {{- with $authority }}
      caBundle: {{ . }}
      {{- end }}
    namespaceSelector:
      matchExpressions:
        {{- if eq $hook "policy" }}
        - {key: memoryaware.dev/admission, operator: In, values: [enabled]}
        {{- else }}
        - {key: memoryaware.dev/admission, operator: NotIn, values: [enabled, disabled]}
        {{- /* The condition below has the whole list. Platforms look for their own namespaces here. */}}
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, kube-node-lease, {{ quote $.Release.Namespace }}]}
        {{- end }}
        {{- with $.Values.namespaces }}
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
        {{- end }}
    # A MemoryAwareJob sizes its own pods.
    objectSelector:
      matchExpressions:
        - {key: memoryaware.dev/job-uid, operator: DoesNotExist}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced}
      - {apiGroups: [batch], apiVersions: [v1], resources: [jobs], operations: [CREATE], scope: Namespaced}
      # For the dry run with which the operator finds out whether it is reached.
      - {apiGroups: [memoryaware.dev], apiVersions: [v1alpha1], resources: [memoryprofiles], operations: [CREATE], scope: Namespaced}
    matchConditions:
      - name: not-a-service
        expression: request.kind.kind != "Pod" || object.spec.?restartPolicy.orValue("Always") != "Always"
      - name: not-opted-out
        expression: object.metadata.?annotations[?"memoryaware.dev/ignore"].orValue("") != "true"
      - name: of-profiles-only-the-probe
        expression: request.kind.kind != "MemoryProfile" || object.metadata.?labels[?"memoryaware.dev/probe"].hasValue()
      {{- if ne $hook "policy" }}
      - name: not-an-excluded-namespace
        expression: '!request.namespace.matches("^({{ prepend $default.excludeNamespaces "kube-*" | join "|" | replace "*" ".*" }})$")'
      {{- end }}
  {{- end }}
  # Only the dry run behind `kubectl maj check` matches this one. Fail makes the API server say why it cannot reach us.
  - name: ping.memoryaware.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 1
    clientConfig:
      service:
        name: {{ $name }}
        namespace: {{ .Release.Namespace | quote }}
        path: /mutate
      {{- with $authority }}
      caBundle: {{ . }}
      {{- end }}
    {{- with .Values.namespaces }}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
    {{- end }}
    objectSelector:
      matchLabels: {memoryaware.dev/ping: "true"}
    rules:
      - {apiGroups: [memoryaware.dev], apiVersions: [v1alpha1], resources: [memoryprofiles], operations: [CREATE], scope: Namespaced}
{{- end }}
