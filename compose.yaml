# The GitHub App on PostgreSQL. docs/app.md has the steps that come before `docker compose up`.

x-docverb: &docverb
  build:
    context: .
    target: cpu
  env_file: docverb-app/app.env
  environment:
    DOCVERB_PRIVATE_KEY_FILE: /run/secrets/private-key
    DOCVERB_DATABASE_URL: postgresql://docverb@database/docverb
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose a password for the database}
  secrets: [private-key]
  depends_on:
    database:
      condition: service_healthy
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  # A running job gets 20 seconds to finish.
  stop_grace_period: 30s

services:
  app:
    <<: *docverb
    # Loopback only: a proxy with TLS goes in front, and passes on /webhook alone.
    ports: ["127.0.0.1:8000:8000"]

  # `app` has a worker of its own. For more: docker compose up -d --scale worker=2
  worker:
    <<: *docverb
    command: [worker]
    healthcheck:
      disable: true
    deploy:
      replicas: 0

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: docverb
      POSTGRES_PASSWORD: *password
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, docverb]
      interval: 5s
      retries: 12
    restart: unless-stopped

secrets:
  private-key:
    file: docverb-app/private-key.pem

volumes:
  database:
