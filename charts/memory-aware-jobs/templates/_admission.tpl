{{/*
The admission values, with their defaults. `helm upgrade --reuse-values` from a release that had none leaves them out.
Left unset, `enabled` is true for a release that serves the whole cluster.
*/}}
{{- define "memory-aware-jobs.admission" -}}
{{- $given := .Values.admission | default dict }}
{{- $certManager := $given.certManager | default dict }}
{{- $enabled := kindIs "bool" $given.enabled | ternary $given.enabled (empty .Values.namespaces) }}
enabled: {{ $enabled }}
port: {{ $given.port | default 9443 | int }}
{{- $name := printf "%s-webhook" (include "memory-aware-jobs.fullname" .) }}
name: {{ quote $name }}
configuration: {{ printf "%s.%s" (include "memory-aware-jobs.fullname" .) .Release.Namespace | quote }}
certManager: {{ $certManager.enabled | default false }}
issuerRef: {{ $certManager.issuerRef | default dict | toJson }}
{{- /* `secret` holds the certificate. If `ownCertificate`, the operator makes and renews it; else it is mounted. */}}
{{- if and $certManager.enabled $given.existingSecret }}
{{- fail "admission.existingSecret and admission.certManager.enabled exclude each other" }}
{{- else if and $given.caBundle (not $given.existingSecret) }}
{{- fail "admission.caBundle is only for admission.existingSecret" }}
{{- else if or $certManager.enabled $given.existingSecret }}
secret: {{ $given.existingSecret | default $name | quote }}
{{- else }}
ownCertificate: true
{{- /*
Release 0.2.0 had the certificate in its manifest. An upgrade keeps it there, for otherwise Helm would take it away
from the replicas that still serve it, and a rollback would conflict with the caBundle that the operator wrote.
*/}}
{{- $earlier := dict }}
{{- if and $enabled .Release.IsUpgrade }}
{{- $earlier = lookup "v1" "Secret" .Release.Namespace $name }}
{{- end }}
{{- if eq (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $earlier) .Release.Name }}
secret: {{ quote $name }}
keptData: {{ toJson $earlier.data }}
{{- else }}
secret: {{ print $name "-keys" | quote }}
{{- end }}
{{- end }}
{{- end }}
