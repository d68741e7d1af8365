{{- $hub := include "handrail.hub" . }}
{{- $pools := include "handrail.pools" . | fromYaml }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $hub }}
  labels: {{- include "handrail.labels" . | nindent 4 }}
spec:
  type: {{ .Values.hub.serviceType }}
  selector: {{- include "handrail.hubLabels" . | nindent 4 }}
  ports:
    - { name: https, port: 8750, targetPort: https }
---
# A StatefulSet never runs two hubs on one database.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $hub }}
  labels: {{- include "handrail.labels" . | nindent 4 }}
spec:
  replicas: 1
  # Otherwise a hub that never became ready would not be replaced, not even by a rollback.
  podManagementPolicy: Parallel
  serviceName: {{ $hub }}
  selector:
    matchLabels: {{- include "handrail.hubLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "handrail.hubLabels" . | nindent 8 }}
      annotations: {{ merge (dict "handrail/config" .Values.hub.config) .Values.hub.podAnnotations | toJson }}
    spec:
      {{- include "handrail.podBasics" . | nindent 6 }}
      nodeSelector: {{ toJson .Values.hub.nodeSelector }}
      tolerations: {{ toJson .Values.hub.tolerations }}
      containers:
        - name: hub
          image: {{ include "handrail.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --listen=0.0.0.0:8750
            - --tls-cert=/mnt/tls/tls.crt
            - --tls-key=/mnt/tls/tls.key
            {{- range concat (include "handrail.clusterNames" . | fromJsonArray) .Values.hub.hosts }}
            - {{ printf "--allow-host=%s" . | quote }}
            {{- end }}
            {{- range $name, $_ := $pools }}
            - --pool={{ $name }}=/mnt/secrets/pool-{{ $name }}
            {{- end }}
          env:
            - name: HANDRAIL_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: { name: {{ include "handrail.secret" . }}, key: admin-token }
          ports:
            - { name: https, containerPort: 8750 }
          # Workers cannot come back before the hub is ready, so that is looked for every second.
          startupProbe:
            httpGet: { scheme: HTTPS, port: https, path: /healthz }
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: { scheme: HTTPS, port: https, path: /healthz }
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 5
          livenessProbe:
            httpGet: { scheme: HTTPS, port: https, path: /healthz }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 4
          resources: {{ toJson .Values.hub.resources }}
          securityContext: {{- include "handrail.noPrivileges" . | nindent 12 }}
          volumeMounts:
            - { name: state, mountPath: /home/agent }
            - { name: tmp, mountPath: /tmp }
            - { name: config, mountPath: /etc/handrail, readOnly: true }
            - { name: tls, mountPath: /mnt/tls, readOnly: true }
            - { name: secrets, mountPath: /mnt/secrets, readOnly: true }
      volumes:
        - { name: tmp, emptyDir: {} }
        - {{ include "handrail.configVolume" . }}
        - name: tls
          secret:
            secretName: {{ include "handrail.tlsSecret" . }}
            items:
              - { key: tls.crt, path: tls.crt }
              - { key: tls.key, path: tls.key }
        - name: secrets
          secret: { secretName: {{ include "handrail.secret" . }} }
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.hub.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ .Values.hub.storage.size }} }
