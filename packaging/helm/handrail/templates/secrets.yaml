{{- if not .Values.existingSecret }}
{{- $earlier := (lookup "v1" "Secret" .Release.Namespace (include "handrail.secret" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "handrail.secret" . }}
  labels: {{- include "handrail.labels" . | nindent 4 }}
data:
  admin-token: {{ get $earlier "admin-token" | default (randAlphaNum 48 | b64enc) }}
  {{- range $name, $_ := include "handrail.pools" . | fromYaml }}
  pool-{{ $name }}: {{ get $earlier (printf "pool-%s" $name) | default (randAlphaNum 48 | b64enc) }}
  {{- end }}
{{- end }}
{{- if not .Values.tls.existingSecret }}
{{- $earlier := lookup "v1" "Secret" .Release.Namespace (include "handrail.tlsSecret" .) }}
{{- $data := $earlier.data | default dict }}
{{- $hub := include "handrail.hub" . }}
{{- $names := concat (include "handrail.clusterNames" . | fromJsonArray) (list "localhost") .Values.hub.hosts }}
{{- /* The authority is kept, so that clients and workers accept the certificate that a new name needs. */}}
{{- if ne (dig "metadata" "annotations" "handrail/names" "" $earlier) (join "," $names) }}
{{- $authority := "" }}
{{- if hasKey $data "ca.key" }}
{{- $authority = buildCustomCert (get $data "ca.crt") (get $data "ca.key") }}
{{- else }}
{{- $authority = genCA "Handrail" 3650 }}
{{- end }}
{{- $addresses := list "127.0.0.1" }}
{{- range .Values.hub.hosts }}
{{- if regexMatch "^[0-9.]+$|:" . }}
{{- $addresses = append $addresses . }}
{{- end }}
{{- end }}
{{- $certificate := genSignedCert $hub $addresses $names 3650 $authority }}
{{- $data = dict "ca.crt" (b64enc $authority.Cert) "ca.key" (b64enc $authority.Key) "tls.crt" (b64enc $certificate.Cert) "tls.key" (b64enc $certificate.Key) }}
{{- end }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  name: {{ include "handrail.tlsSecret" . }}
  labels: {{- include "handrail.labels" . | nindent 4 }}
  annotations:
    handrail/names: {{ join "," $names | quote }}
data: {{- toYaml $data | nindent 2 }}
{{- end }}
