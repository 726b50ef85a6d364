{{/* Takes the root and "control" or "engine". */}}
{{- define "carom.labels" -}}
app.kubernetes.io/name: carom
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Settings as variables. Helm reads numbers as floats, and only JSON prints a large one whole. */}}
{{- define "carom.settings" -}}
{{- $ours := list "api" "public_url" "data" "listen" "admin" "control" "drain_delay_ms" "tls_listen" "http3" }}
{{- range $setting, $value := . }}
{{- $name := replace "-" "_" $setting }}
{{- if has $name $ours }}{{ fail (printf "the chart itself sets %s" $name) }}{{ end }}
{{- if not (has (toJson $value) (list "null" "[]")) }}
- name: CAROM_{{ upper $name }}
  {{- if kindIs "slice" $value }}
  {{- /* A group's name can have commas. */}}
  value: {{ join (eq $name "oidc_group" | ternary ";" ",") $value | quote }}
  {{- else if kindIs "string" $value }}
  value: {{ quote $value }}
  {{- else }}
  value: {{ toJson $value | quote }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes the root and the entry of the Secret. */}}
{{- define "carom.apiKey" -}}
- name: CAROM_API_KEY
  valueFrom:
    secretKeyRef:
      name: {{ required "set apiKeys.secret to the name of a Secret" (first .).Values.apiKeys.secret | quote }}
      key: {{ last . | quote }}
{{- end }}

{{/* Takes the root and the seccomp profile. */}}
{{- define "carom.pod" -}}
imagePullSecrets: {{ toJson (first .).Values.imagePullSecrets }}
automountServiceAccountToken: false
# The variables that Kubernetes makes for a Service could pass for carom's settings.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  fsGroup: 65534
  seccompProfile: {{ toJson (last .) }}
{{- end }}

{{/* Both servers answer health checks on the port that is named `health`. */}}
{{- define "carom.container" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
volumeMounts:
  - {name: data, mountPath: /data}
  - {name: tmp, mountPath: /tmp}
  - {name: files, mountPath: /files, readOnly: true}
# A migration of a large store can take minutes.
startupProbe:
  httpGet: {path: /healthz, port: health}
  periodSeconds: 2
  failureThreshold: 900
livenessProbe:
  httpGet: {path: /healthz, port: health}
  timeoutSeconds: 5
readinessProbe:
  httpGet: {path: /readyz, port: health}
  periodSeconds: 2
{{- end }}

{{/* Takes the root. */}}
{{- define "carom.volumes" -}}
- {name: tmp, emptyDir: {}}
- {{ .Values.files | default (dict "emptyDir" dict) | merge (dict "name" "files") | toJson }}
{{- end }}
