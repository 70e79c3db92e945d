# Overrides compose.yaml to run two replicas. Use it with `--profile replicas`.
services:
  wikibot:
    deploy:
      replicas: 2
    ports: !override ["127.0.0.1:8000-8001:8000"]
    environment:
      WIKIBOT_DATABASE_URL: postgresql://wikibot@postgres/wikibot
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD, for instance in deploy/.env}
      WIKIBOT_CHROMA_URL: http://chroma:8000
    depends_on:
      postgres:
        condition: service_healthy
      chroma:
        condition: service_started
