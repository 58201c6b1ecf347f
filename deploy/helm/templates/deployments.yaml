{{- range $role, $replicas := .Values.replicas }}
{{- if $replicas }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $.Release.Name }}-{{ $role }}
  labels:
    {{- include "decide.labels" $ | nindent 4 }}
spec:
  replicas: {{ $replicas }}
  selector:
    matchLabels:
      {{- include "decide.labels" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels:
        {{- include "decide.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $role }}
    spec:
      {{- include "decide.pod" $ | nindent 6 }}
      containers:
        - name: {{ $role }}
          {{- include "decide.container" $ | nindent 10 }}
          {{- if eq $role "api" }}
          command: [decide, serve, --host, 0.0.0.0, --port, "7420"]
          ports:
            - {name: http, containerPort: 7420}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          # Not /readyz: while a worker is down, the API still stores questions and shows the status.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          # So that the ingress stops sending requests first.
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          {{- else }}
          command: [decide, worker, {{ $role }}]
          # Exit 1 means no heartbeat. Other failures, such as Redis's, are waited out.
          livenessProbe:
            exec:
              command: [sh, -c, 'decide status --worker {{ $role }}; [ $? != 1 ]']
            initialDelaySeconds: 30
            periodSeconds: 60
            timeoutSeconds: 30
            failureThreshold: 3
          {{- end }}
          volumeMounts:
            - {name: settings, mountPath: /settings, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: settings
          configMap: {name: {{ $.Release.Name }}-settings}
        - name: tmp
          emptyDir: {}
{{- end }}
{{- end }}
