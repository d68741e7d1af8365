{{- $pools := include "handrail.pools" . | fromYaml }}
# Runs before anything is changed. A hub that cannot start after an upgrade would cost every session.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-check
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 0
  template:
    spec:
      {{- include "handrail.podBasics" . | nindent 6 }}
      restartPolicy: Never
      nodeSelector: {{ toJson .Values.hub.nodeSelector }}
      tolerations: {{ toJson .Values.hub.tolerations }}
      containers:
        - name: check
          image: {{ include "handrail.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command:
            - sh
            - -ec
            # Its arguments are pairs of a setting's name and the text of a config.toml.
            - |
              while [ $# -gt 0 ]; do
                export HANDRAIL_HOME=$(mktemp -d)
                printf %s "$2" >"$HANDRAIL_HOME/config.toml"
                if handrail doctor | grep '^PROBLEM  Configuration.*config.toml'; then echo "Correct $1."; exit 1; fi
                shift 2
              done
              for key in $KEYS; do
                if [ "$(cat "/mnt/secrets/$key" | wc -c)" -lt 32 ]; then
                  echo "The existingSecret needs the key $key, with at least 32 random characters."; exit 1
                fi
              done
            - check
            - hub.config
            - {{ quote .Values.hub.config }}
            {{- range $name, $pool := $pools }}
            - pools.{{ $name }}.isolatedConfig
            - {{ include "handrail.workerConfig" $pool | quote }}
            {{- end }}
          resources: {{ toJson .Values.hub.resources }}
          securityContext: {{- include "handrail.noPrivileges" . | nindent 12 }}
          {{- if .Values.existingSecret }}
          env:
            - { name: KEYS, value: "admin-token{{ range $name, $_ := $pools }} pool-{{ $name }}{{ end }}" }
          {{- end }}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - { name: secrets, mountPath: /mnt/secrets, readOnly: true }
      volumes:
        - { name: tmp, emptyDir: {} }
        - name: secrets
          secret: { secretName: {{ include "handrail.secret" . }}, optional: true }
