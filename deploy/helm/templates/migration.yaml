# The new settings, for the job alone. The pods get them only if it succeeds.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-next-settings
  labels:
    {{- include "decide.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation
data:
  decisions.json: {{ toRawJson .Values.settings | quote }}
---
# Checks the settings, and brings Redis and the database to this release's format.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-migration
  labels:
    {{- include "decide.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  template:
    spec:
      {{- include "decide.pod" . | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: migration
          {{- include "decide.container" . | nindent 10 }}
          command: [decide, doctor, --migrate]
          volumeMounts:
            - {name: settings, mountPath: /settings, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: settings
          configMap: {name: {{ .Release.Name }}-next-settings}
        - name: tmp
          emptyDir: {}
