# docs/guides/deploying.md explains each step.
#   echo "REDIS_PASSWORD=$(openssl rand -hex 24)" > .env
#   echo "HISTORY_KEY=$(openssl rand -hex 32)" >> .env
#   docker compose up -d --build
#   docker compose exec api decide token create human --role admin
name: decide

x-decide: &decide
  build:
    context: .
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  environment: &environment
    DECIDE_REDIS_URL: redis://:${REDIS_PASSWORD:?Put REDIS_PASSWORD in .env}@redis:6379
    DECIDE_ARCHIVE_URL: postgresql://decide:${POSTGRES_PASSWORD:-${REDIS_PASSWORD}}@postgres:5432/decide
    DECIDE_PUBLIC_URL: ${DECIDE_PUBLIC_URL:-http://127.0.0.1:7420}
    DECIDE_HISTORY_KEY: ${HISTORY_KEY:-}
    DECIDE_SETTINGS: /settings
  volumes:
    - ./settings:/settings:ro
  depends_on:
    redis:
      condition: service_healthy

x-checked: &checked
  interval: 15s
  timeout: 10s
  start_period: 20s

services:
  redis:
    image: redis:7.2-alpine
    restart: unless-stopped
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?Put REDIS_PASSWORD in .env}
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory
      - ${REDIS_MAXMEMORY:-2gb}
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Put REDIS_PASSWORD in .env}
    volumes:
      - data:/data
    healthcheck:
      <<: *checked
      interval: 3s
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: decide
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-${REDIS_PASSWORD}}
    volumes:
      - archive:/var/lib/postgresql/data
    healthcheck:
      <<: *checked
      test: [CMD, pg_isready, --username, decide]

  api:
    <<: *decide
    command: [decide, serve, --host, 0.0.0.0, --port, "7420"]
    # Only the API, the notifier and the chat worker need the secrets that the settings name as ${VAR}.
    env_file: &secrets
      - path: secrets.env
        required: false
    ports:
      - 127.0.0.1:7420:7420
    healthcheck:
      <<: *checked
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:7420/healthz')"]

  beads:
    <<: *decide
    command: [decide, worker, beads]
    healthcheck:
      <<: *checked
      test: [CMD, decide, status, --worker, beads]

  notifier:
    <<: *decide
    command: [decide, worker, notifier]
    env_file: *secrets
    healthcheck:
      <<: *checked
      test: [CMD, decide, status, --worker, notifier]

  chat:
    <<: *decide
    command: [decide, worker, chat]
    env_file: *secrets
    healthcheck:
      <<: *checked
      test: [CMD, decide, status, --worker, chat]

  scheduler:
    <<: *decide
    command: [decide, worker, scheduler]
    healthcheck:
      <<: *checked
      test: [CMD, decide, status, --worker, scheduler]

  archive:
    <<: *decide
    command: [decide, worker, archive]
    healthcheck:
      <<: *checked
      test: [CMD, decide, status, --worker, archive]

  # docker compose --profile beads up -d, with TOWN and BD in .env (docs/guides/beads.md).
  bridge:
    <<: *decide
    profiles: [beads]
    command: [decide, worker, bridge]
    # The owner of the town, since bd writes there.
    user: ${TOWN_UID:-1000}
    volumes:
      - ./settings:/settings:ro
      - ${TOWN:-./town}:/town
      - ${BD:-/usr/local/bin/bd}:/usr/local/bin/bd:ro
    extra_hosts: [host.docker.internal:host-gateway]
    environment:
      <<: *environment
      BEADS_DOLT_AUTO_START: "0"
      BEADS_DOLT_SERVER_HOST: ${DOLT_HOST:-host.docker.internal}
    healthcheck:
      <<: *checked
      test: [CMD, decide, status, --worker, bridge]

volumes:
  data:
  archive:
