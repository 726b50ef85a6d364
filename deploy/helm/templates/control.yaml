{{- $labels := include "carom.labels" (list . "control") -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}-control
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: 1
  # By default a pod that cannot start is never replaced, not even by a corrected one.
  podManagementPolicy: Parallel
  serviceName: {{ .Release.Name }}-control
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      {{- include "carom.pod" (list . (dict "type" "RuntimeDefault")) | nindent 6 }}
      containers:
        - name: control
          image: {{ required "set image to the image that you have pushed" .Values.image | quote }}
          args: [control]
          {{- include "carom.container" . | nindent 10 }}
          env:
            {{- include "carom.apiKey" (list . .Values.apiKeys.admin) | nindent 12 }}
            - name: CAROM_PUBLIC_URL
              value: {{ required "set publicUrl to what short URLs start with" .Values.publicUrl | quote }}
            {{- include "carom.settings" .Values.control.settings | indent 12 }}
          {{- with .Values.control.variablesSecret }}
          envFrom:
            - secretRef: {name: {{ quote . }}}
          {{- end }}
          ports:
            - {name: health, containerPort: 8081}
          resources: {{ toJson .Values.control.resources }}
      volumes:
        {{- include "carom.volumes" . | nindent 8 }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.control.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .Values.control.storage }}}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-control
  labels: {{- $labels | nindent 4 }}
spec:
  selector: {{- $labels | nindent 4 }}
  ports:
    - {name: api, port: 8081}
