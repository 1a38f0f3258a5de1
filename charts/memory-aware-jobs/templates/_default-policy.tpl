{{/* The default policy as JSON, or nothing if it is off. values.schema.json has checked each value by itself. */}}
{{- define "memory-aware-jobs.defaultPolicy" -}}
{{- $given := .Values.defaultPolicy | default dict }}
{{- if $given.mode }}
{{- if ne $given.mode "Observe" }}
{{- if not (dig "memory" "max" "" $given) }}
{{- fail "defaultPolicy.memory.max is required unless defaultPolicy.mode is Observe: give the most memory that one pod may get, such as 8Gi" }}
{{- end }}
{{- if not (include "memory-aware-jobs.admission" . | fromYaml).enabled }}
{{- fail (printf "defaultPolicy.mode %s needs admission.enabled=true" $given.mode) }}
{{- end }}
{{- end }}
{{- $excluded := append ($given.excludeNamespaces | default list) .Release.Namespace | uniq }}
{{- omit $given "excludeNamespaces" | merge (dict "excludeNamespaces" $excluded "namespaces" (.Values.namespaces | default list)) | toJson }}
{{- end }}
{{- end }}
