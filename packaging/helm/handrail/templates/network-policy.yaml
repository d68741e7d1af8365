{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "handrail.hub" . }}
  labels: {{- include "handrail.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "handrail.labels" . | nindent 6 }}
      app.kubernetes.io/component: hub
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
{{- range $name, $pool := include "handrail.pools" . | fromYaml }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
  labels: {{- include "handrail.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "handrail.labels" $ | nindent 6 }}
      handrail/pool: {{ quote $name }}
  # Nothing needs to reach a worker.
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - podSelector:
            matchLabels:
              {{- include "handrail.labels" $ | nindent 14 }}
              app.kubernetes.io/component: hub
      ports: [{ port: 8750 }]
    - to: {{ toJson $.Values.networkPolicy.dns }}
      ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- range $pool.egress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
