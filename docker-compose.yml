# Needs POSTGRES_PASSWORD, in the environment or in a file named .env. See docs/deployment.md.
x-app: &app
  build:
    context: .
    args:
      ENCODERS: ${CLINREVIEW_ENCODERS:-} # PyTorch is installed only if an encoder is allowed
  restart: unless-stopped
  init: true
  environment:
    CLINREVIEW_HOME: /data
    CLINREVIEW_URL: https://${CLINREVIEW_HOST:-localhost}
    DATABASE_URL: postgres://clinreview:${POSTGRES_PASSWORD:?choose a password of letters and digits}@postgres:5432/clinreview
    CELERY_BROKER_URL: redis://redis:6379/0
    # Compose reads .env only for interpolation, so each setting is passed on here. Empty means the default.
    CLINREVIEW_ENCODERS: ${CLINREVIEW_ENCODERS:-}
    CLINREVIEW_IDLE_MINUTES: ${CLINREVIEW_IDLE_MINUTES:-}
    CLINREVIEW_LLM_API_KEY: ${CLINREVIEW_LLM_API_KEY:-}
    CLINREVIEW_LLM_CONCURRENCY: ${CLINREVIEW_LLM_CONCURRENCY:-}
    CLINREVIEW_LLM_MODEL: ${CLINREVIEW_LLM_MODEL:-}
    CLINREVIEW_LLM_TIMEOUT: ${CLINREVIEW_LLM_TIMEOUT:-}
    CLINREVIEW_LLM_URL: ${CLINREVIEW_LLM_URL:-}
    CLINREVIEW_LOG_DETAILS: ${CLINREVIEW_LOG_DETAILS:-}
    CLINREVIEW_OIDC_CLIENT_ID: ${CLINREVIEW_OIDC_CLIENT_ID:-}
    CLINREVIEW_OIDC_CLIENT_SECRET: ${CLINREVIEW_OIDC_CLIENT_SECRET:-}
    CLINREVIEW_OIDC_ISSUER: ${CLINREVIEW_OIDC_ISSUER:-}
    CLINREVIEW_PROXY_COUNT: ${CLINREVIEW_PROXY_COUNT:-}
  volumes:
    - home:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

services:
  web:
    <<: *app
    command: gunicorn clinreview.wsgi --bind 0.0.0.0:8000 --workers 2 --threads 8 --timeout 300

  worker:
    <<: *app
    command: clinreview worker --queue default
    deploy:
      replicas: 2

  # The only worker that runs encoders. It takes other jobs when it has none, or if PyTorch is not installed.
  encoder-worker:
    <<: *app
    command: clinreview worker

  # Notes never cross the network in the clear. The certificate is Caddy's own until you give it another.
  proxy:
    image: caddy:2
    restart: unless-stopped
    command: caddy reverse-proxy --from ${CLINREVIEW_HOST:-localhost} --to web:8000 --internal-certs
    ports:
      - ${CLINREVIEW_BIND:-127.0.0.1}:443:443
    volumes:
      - certificates:/data
    depends_on:
      - web

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: clinreview
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password of letters and digits}
    command: postgres -c log_error_verbosity=terse -c log_min_error_statement=panic # a failed statement may quote a note
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U clinreview
      interval: 3s
      retries: 20

  redis:
    image: redis:7
    restart: unless-stopped

volumes:
  home:
  database:
  certificates:
