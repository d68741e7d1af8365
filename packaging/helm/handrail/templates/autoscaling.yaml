{{- range $name, $pool := include "handrail.pools" . | fromYaml }}
{{- if $pool.autoscaling.enabled }}
{{- $desktops := ternary (int $pool.packed.desktops) 1 $pool.packed.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
  labels: {{- include "handrail.labels" $ | nindent 4 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ $.Release.Name }}-{{ $name }} }
  minReplicas: {{ int $pool.autoscaling.minReplicas }}
  maxReplicas: {{ int $pool.autoscaling.maxReplicas }}
  metrics:
    # The autoscaler adds the two counts up, and asks for as many workers as leave the rest of the desktops free.
    - type: External
      external:
        metric:
          name: handrail_pool_desktops
          selector:
            matchLabels: { pool: {{ quote $name }} }
            matchExpressions:
              - { key: state, operator: In, values: [busy, queued] }
        target:
          type: AverageValue
          averageValue: {{ mul $desktops $pool.autoscaling.targetPercent 10 }}m
  behavior:
    scaleDown:
      stabilizationWindowSeconds: {{ int $pool.autoscaling.scaleDownAfterSeconds }}
{{- end }}
{{- end }}
