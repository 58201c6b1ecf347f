apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-settings
  labels:
    {{- include "decide.labels" . | nindent 4 }}
data:
  decisions.json: {{ toRawJson .Values.settings | quote }}
