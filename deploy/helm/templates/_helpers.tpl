{{- define "decide.labels" -}}
app.kubernetes.io/name: decide
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* What every pod has, besides its container and volumes. */}}
{{- define "decide.pod" -}}
automountServiceAccountToken: false
# A Service named decide would otherwise set variables such as DECIDE_PORT.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
{{- end }}

{{/* What every container has, besides its command, probes and mounts. */}}
{{- define "decide.container" -}}
image: {{ required "Set `image` to the one that you built from deploy/Dockerfile." .Values.image | quote }}
envFrom:
  - secretRef: {name: {{ .Values.existingSecret | quote }}}
env:
  - {name: DECIDE_SETTINGS, value: /settings}
  - {name: DECIDE_PUBLIC_URL, value: {{ .Values.publicUrl | quote }}}
  {{- range $name, $value := .Values.env }}
  - {name: {{ $name | quote }}, value: {{ $value | quote }}}
  {{- end }}
resources: {{ toJson .Values.resources }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}
