{{/* The name of the hub's Service and StatefulSet. */}}
{{- define "handrail.hub" -}}
{{ .Release.Name }}-hub
{{- end }}

{{/* The name by which workers reach the hub. */}}
{{- define "handrail.host" -}}
{{ include "handrail.hub" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{/* The hub's names inside the cluster, as a JSON list. */}}
{{- define "handrail.clusterNames" -}}
{{- $hub := include "handrail.hub" . }}
{{- $host := include "handrail.host" . }}
{{- list $host $hub (printf "%s.%s" $hub .Release.Namespace) (printf "%s.cluster.local" $host) | toJson }}
{{- end }}

{{- define "handrail.secret" -}}
{{ .Values.existingSecret | default (printf "%s-secrets" .Release.Name) }}
{{- end }}

{{- define "handrail.tlsSecret" -}}
{{ .Values.tls.existingSecret | default (printf "%s-tls" .Release.Name) }}
{{- end }}

{{- define "handrail.image" -}}
{{ required "Set image.repository to where you have pushed Handrail's image" .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/* The labels that select all of a release's pods. */}}
{{- define "handrail.labels" -}}
app.kubernetes.io/name: handrail
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The labels that select the hub's pod. */}}
{{- define "handrail.hubLabels" -}}
{{ include "handrail.labels" . }}
app.kubernetes.io/component: hub
{{- end }}

{{/* Every pool's settings with the defaults filled in, by name, as YAML. */}}
{{- define "handrail.pools" -}}
{{- $pools := dict }}
{{- range $name, $own := .Values.pools }}
{{- if or (not (regexMatch "^[a-z0-9]([a-z0-9-]{0,28}[a-z0-9])?$" $name)) (has $name (list "local" "hub")) }}
{{- fail (printf "The pool's name %q must be 1 to 30 of a-z, 0-9 and '-', and neither local nor hub" $name) }}
{{- end }}
{{- if not (kindIs "invalid" $own) }}
{{- $pool := mustMergeOverwrite (deepCopy $.Values.poolDefaults) $own }}
{{- if and $pool.autoscaling.enabled (gt (int $pool.autoscaling.minReplicas) (int $pool.autoscaling.maxReplicas)) }}
{{- fail (printf "The pool %s has an autoscaling.minReplicas above its maxReplicas" $name) }}
{{- end }}
{{- $_ := set $pools $name $pool }}
{{- end }}
{{- end }}
{{- toYaml $pools }}
{{- end }}

{{/* What every pod has: no token for Kubernetes, no variables that name Services, and a user who is not root. */}}
{{- define "handrail.podBasics" -}}
automountServiceAccountToken: false
enableServiceLinks: false
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
securityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  # Otherwise each start would open the hub's private folders to the group, and Handrail would refuse them.
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
{{- end }}

{{/* The lines of every container's securityContext. */}}
{{- define "handrail.noPrivileges" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: { drop: [ALL] }
{{- end }}

{{/* A pool's config.toml. The hub keeps the agents' pictures, so a worker need not. */}}
{{- define "handrail.workerConfig" -}}
[evidence]
max-megabytes = 0
[isolated]
{{- if .packed.enabled }}
max-desktops = {{ int .packed.desktops }}
memory-megabytes = {{ int .packed.memoryMegabytes }}
disk-megabytes = {{ int .packed.diskMegabytes }}
{{- end }}
{{ .isolatedConfig }}
{{- end }}

{{/* A pod's config.toml, from its own annotation. Unlike a ConfigMap, that cannot change under a pod that is draining. */}}
{{- define "handrail.configVolume" -}}
{ name: config, downwardAPI: { items: [{ path: config.toml, fieldRef: { fieldPath: "metadata.annotations['handrail/config']" } }] } }
{{- end }}
