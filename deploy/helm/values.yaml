# The image that you built from deploy/Dockerfile.
image: ""
# Such as [{name: registry}].
imagePullSecrets: []

# The name of a Secret that you made. Each of its keys becomes a variable. It needs DECIDE_REDIS_URL,
# DECIDE_ARCHIVE_URL and DECIDE_HISTORY_KEY, and whatever the settings name as ${VAR}.
existingSecret: decide

# The address at which people reach it, such as https://decide.example.com
publicUrl: ""

# The content of decisions.json. A change takes effect within about a minute, with no restart.
settings: {}

# Further variables, such as OTEL_EXPORTER_OTLP_ENDPOINT. Put numbers in quotes.
env: {}

# How many of each process run. One with 0 is left out.
replicas:
  api: 2
  beads: 2
  archive: 1
  notifier: 1
  scheduler: 1
  chat: 1

resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 1Gi

ingress:
  enabled: false
  className: ""
  annotations: {}
  # The Secret with the certificate for the host of publicUrl.
  tlsSecret: ""

nodeSelector: {}
tolerations: []
