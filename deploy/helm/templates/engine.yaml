{{- $labels := include "carom.labels" (list . "engine") -}}
{{- $engine := .Values.engine -}}
{{- if and $engine.http3 (not $engine.tls) }}{{ fail "engine.http3 needs engine.tls" }}{{ end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-engine
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ $engine.replicas }}
  # An old engine stops only once a new one has all links.
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      {{- include "carom.pod" (list . $engine.seccompProfile) | nindent 6 }}
      # After the delay, the requests under way get up to 10 seconds.
      terminationGracePeriodSeconds: {{ add $engine.drainDelaySeconds 15 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $labels | nindent 14 }}
      containers:
        - name: engine
          image: {{ $engine.image | default .Values.image | quote }}
          args: [engine]
          {{- include "carom.container" . | nindent 10 }}
          env:
            {{- include "carom.apiKey" (list . .Values.apiKeys.engine) | nindent 12 }}
            - {name: CAROM_CONTROL, value: "http://{{ .Release.Name }}-control:8081"}
            # Probes come from outside the pod, so loopback will not do.
            - {name: CAROM_ADMIN, value: ":8082"}
            - {name: CAROM_DRAIN_DELAY_MS, value: "{{ mul $engine.drainDelaySeconds 1000 }}"}
            {{- if $engine.tls }}
            - {name: CAROM_TLS_LISTEN, value: ":8443"}
            {{- end }}
            {{- if $engine.http3 }}
            - {name: CAROM_HTTP3, value: "true"}
            - {name: CAROM_HTTP3_PUBLIC_PORT, value: "443"}
            {{- end }}
            {{- include "carom.settings" $engine.settings | indent 12 }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: health, containerPort: 8082}
          resources: {{ toJson $engine.resources }}
      volumes:
        - {name: data, emptyDir: {}}
        {{- include "carom.volumes" . | nindent 8 }}
---
# A new engine needs control, so the draining of a node must not take all engines with it.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name }}-engine
  labels: {{- $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- $labels | nindent 6 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-engine
  labels: {{- $labels | nindent 4 }}
  annotations: {{ toJson $engine.service.annotations }}
spec:
  type: {{ $engine.service.type }}
  {{- if ne $engine.service.type "ClusterIP" }}
  # Limits, routes and clicks need the visitor's own address.
  externalTrafficPolicy: Local
  {{- end }}
  selector: {{- $labels | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: 8080}
    {{- if $engine.tls }}
    - {name: https, port: 443, targetPort: 8443}
    {{- end }}
    {{- if $engine.http3 }}
    - {name: http3, port: 443, targetPort: 8443, protocol: UDP}
    {{- end }}
