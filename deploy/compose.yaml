# The site behind HTTPS, with PostgreSQL, Redis and a worker. See docs/deployment.md.
x-site: &site
  build: &build
    context: ..
    dockerfile: deploy/Dockerfile
    args:
      EXTRA: ${EXTRA:-} # EXTRA=people in .env adds the person detector, and 5 GB
  restart: unless-stopped
  init: true
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }
  environment:
    CROPSTUDY_URL: https://${DOMAIN:?set DOMAIN in .env}
    CROPSTUDY_SECRET_KEY: ${SECRET_KEY:?set SECRET_KEY in .env}
    DATABASE_URL: postgres://cropstudy:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}@postgres/cropstudy
    REDIS_URL: redis://redis
    # Without a bucket, the site and its workers share the `files` volume.
    CROPSTUDY_S3_BUCKET: ${S3_BUCKET:-}
    CROPSTUDY_S3_ENDPOINT: ${S3_ENDPOINT:-}
    AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:-}
    AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:-}
  volumes: [files:/data]

services:
  web:
    <<: *site
    command: serve --host 0.0.0.0 --no-worker --processes 4
  worker:
    <<: *site
    command: worker
  gpu-worker:
    <<: *site
    command: worker # with a card, it takes the queues gpu and cpu
    profiles: [gpu]
    build:
      <<: *build
      args: { EXTRA: people } # which includes torch
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]
  https:
    image: caddy:2
    restart: unless-stopped
    environment:
      DOMAIN: ${DOMAIN}
    ports: ["80:80", "443:443"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: cropstudy
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    healthcheck: { test: pg_isready -h 127.0.0.1 -U cropstudy, interval: 3s }
    volumes: [database:/var/lib/postgresql/data]
  redis:
    image: redis:7
    restart: unless-stopped

volumes: { files: {}, database: {}, certificates: {} }
