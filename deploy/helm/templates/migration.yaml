# Checks Redis and the database, and brings them to this release's format, before any pod changes.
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
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
