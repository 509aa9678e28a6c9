# Surveil on Redis and PostgreSQL. Settings go in a file named .env: see docs/operating.md.
name: surveil

x-surveil: &surveil
  build: .
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["data:/data"]
  logging: &logging
    driver: local
  environment:
    DATABASE_URL: postgres://surveil@postgres/surveil
    # Apart from the address, so that it may hold any character.
    PGPASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}
    REDIS_URL: redis://redis:6379/0
    SURVEIL_ALIVE_FILE: /tmp/alive
    # These are passed on only if they are set.
    SURVEIL_URL:
    SURVEIL_HOSTS:
    SURVEIL_SECRET_KEY:
    SURVEIL_LEAST_FREE_GB:
    SURVEIL_CAMERAS_PER_WORKER:
    SURVEIL_LOG_LEVEL:
    FORWARDED_ALLOW_IPS:

x-worker: &worker
  <<: *surveil
  depends_on:
    web: {condition: service_healthy}  # it prepares the database
  healthcheck:
    test: ["CMD-SHELL", 'find "$$SURVEIL_ALIVE_FILE" -mmin -1 | grep -q .']
    interval: 15s
    start_period: 1m

services:
  web:
    <<: *surveil
    command: ["surveil", "web", "--host", "0.0.0.0", "--port", "8000"]
    ports: ["${SURVEIL_LISTEN:-127.0.0.1:8000}:8000"]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test: ["CMD", "python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 15s
      timeout: 10s
      start_period: 5m

  live:
    <<: *worker
    command: ["surveil", "worker", "--queue", "live"]
    scale: ${LIVE_WORKERS:-1}

  batch:
    <<: *worker
    command: ["surveil", "worker", "--queue", "batch"]
    scale: ${BATCH_WORKERS:-1}

  beat:
    <<: *worker
    command: ["surveil", "worker", "--queue", "control"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    user: postgres
    command: ["postgres", "-c", "max_connections=${POSTGRES_CONNECTIONS:-300}"]
    shm_size: 256mb
    environment:
      POSTGRES_USER: surveil
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    logging: *logging
    healthcheck:
      # Over TCP, since the server that first fills the volume answers only on its socket.
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "surveil"]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:7
    restart: unless-stopped
    user: redis
    command: ["redis-server", "--save", ""]  # it holds nothing that the database does not
    logging: *logging
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 5s

volumes:
  data:
  database:
