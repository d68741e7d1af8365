{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "handrail.hub" . }}
  labels: {{- include "handrail.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "handrail.hubLabels" . | nindent 6 }}
  # The hub opens no connection of its own.
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{ port: 8750 }]
      {{- with .Values.networkPolicy.clients }}
      from:
        - podSelector:
            matchLabels: {{- include "handrail.labels" $ | nindent 14 }}
        {{- toYaml . | nindent 8 }}
      {{- end }}
---
# It covers every worker, also one that still drains after its pool has been removed.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}-workers
  labels: {{- include "handrail.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "handrail.labels" . | nindent 6 }}
      app.kubernetes.io/component: worker
  # Nothing needs to reach a worker.
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {{- include "handrail.hubLabels" . | nindent 14 }}
      ports: [{ port: 8750 }]
    - to: {{ toJson .Values.networkPolicy.dns }}
      ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
{{- range $name, $pool := include "handrail.pools" . | fromYaml }}
{{- if $pool.egress }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $.Release.Name }}-pool-{{ $name }}
  labels: {{- include "handrail.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "handrail.labels" $ | nindent 6 }}
      handrail/pool: {{ quote $name }}
  policyTypes: [Egress]
  egress: {{ toJson $pool.egress }}
{{- end }}
{{- end }}
{{- end }}
