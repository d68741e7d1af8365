{{- range $name, $pool := include "handrail.pools" . | fromYaml }}
{{- $deployment := printf "%s-%s" $.Release.Name $name }}
{{- $image := $pool.image | default (include "handrail.image" $) }}
{{- $packed := $pool.packed.enabled }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $deployment }}
  labels: {{- include "handrail.labels" $ | nindent 4 }}
spec:
  {{- if not $pool.autoscaling.enabled }}
  replicas: {{ int $pool.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 25% }
  selector:
    matchLabels:
      {{- include "handrail.labels" $ | nindent 6 }}
      handrail/pool: {{ quote $name }}
  template:
    metadata:
      labels:
        {{- include "handrail.labels" $ | nindent 8 }}
        app.kubernetes.io/component: worker
        handrail/pool: {{ quote $name }}
      annotations: {{ merge (dict "handrail/config" (include "handrail.workerConfig" $pool)) $pool.podAnnotations | toJson }}
    spec:
      {{- include "handrail.podBasics" $ | nindent 6 }}
      terminationGracePeriodSeconds: {{ int $pool.drainSeconds }}
      nodeSelector: {{ toJson $pool.nodeSelector }}
      tolerations: {{ toJson $pool.tolerations }}
      {{- with $pool.runtimeClassName }}
      runtimeClassName: {{ quote . }}
      {{- end }}
      {{- if $packed }}
      hostUsers: false
      {{- end }}
      containers:
        - name: worker
          image: {{ quote $image }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args:
            - join
            - --hub=https://{{ include "handrail.host" $ }}:8750
            - --pool-secret=/mnt/secrets/pool
          env:
            - { name: SSL_CERT_FILE, value: /mnt/secrets/ca.crt }
            {{- if not $packed }}
            - { name: HANDRAIL_DESKTOP_SOCKET, value: /mnt/desktop/socket }
            {{- end }}
          # A rollout goes on only once a new worker is connected and has room.
          readinessProbe:
            exec:
              command: [sh, -c, 'handrail join status --json | grep "\"connected\":true" | grep -q "\"capacity\":[1-9]"']
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ ternary $pool.packed.resources $pool.resources $packed | toJson }}
          securityContext:
            {{- include "handrail.noPrivileges" $ | nindent 12 }}
            {{- if $packed }}
            # Bubblewrap makes namespaces, and mounts a /proc of its own.
            procMount: Unmasked
            seccompProfile: {{ toJson $pool.packed.seccompProfile }}
            appArmorProfile: { type: Unconfined }
            {{- end }}
          volumeMounts:
            - { name: state, mountPath: /home/agent }
            - { name: worker-tmp, mountPath: /tmp }
            - { name: config, mountPath: /etc/handrail, readOnly: true }
            - { name: secrets, mountPath: /mnt/secrets, readOnly: true }
            {{- if $packed }}
            {{- range $pool.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
            {{- else }}
            - { name: socket, mountPath: /mnt/desktop }
            {{- end }}
        {{- if not $packed }}
        # It has neither the worker's secrets nor its processes, and it ends when the worker does.
        - name: desktop
          image: {{ quote $image }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          command: [handrail, desktop-container]
          env:
            - { name: HANDRAIL_DESKTOP_SOCKET, value: /mnt/desktop/socket }
          resources: {{ toJson $pool.desktop.resources }}
          securityContext: {{- include "handrail.noPrivileges" $ | nindent 12 }}
          volumeMounts:
            - { name: socket, mountPath: /mnt/desktop, readOnly: true }
            - { name: desktop-home, mountPath: /home/agent }
            - { name: desktop-tmp, mountPath: /tmp }
            - { name: desktop-var-tmp, mountPath: /var/tmp }
            - { name: desktop-run, mountPath: /run }
            - { name: desktop-shm, mountPath: /dev/shm }
            {{- range $pool.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
        {{- end }}
      volumes:
        - { name: state, emptyDir: {} }
        - { name: worker-tmp, emptyDir: {} }
        - {{ include "handrail.configVolume" $ }}
        - name: secrets
          projected:
            sources:
              - secret:
                  name: {{ include "handrail.secret" $ }}
                  items: [{ key: pool-{{ $name }}, path: pool }]
              - secret:
                  name: {{ include "handrail.tlsSecret" $ }}
                  items: [{ key: ca.crt, path: ca.crt }]
        {{- if not $packed }}
        - { name: socket, emptyDir: { medium: Memory, sizeLimit: 1Mi } }
        {{- range list "home" "tmp" "var-tmp" "run" "shm" }}
        - { name: desktop-{{ . }}, emptyDir: { medium: Memory, sizeLimit: {{ $pool.desktop.diskSize }} } }
        {{- end }}
        {{- end }}
        {{- range $pool.volumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
