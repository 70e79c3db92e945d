groups:
  - name: wikibot
    rules:
      # The share of API and MCP requests that were not failed by the server.
      - record: wikibot:availability:ratio_rate10m
        expr: |
          1 - (
            sum(rate(wikibot_http_requests_total{route=~"/api/.*|/mcp/?", status=~"5.."}[10m]))
            or vector(0)
          ) / (sum(rate(wikibot_http_requests_total{route=~"/api/.*|/mcp/?"}[10m])) > 0)

      # A stopped container leaves DNS, so its series vanish and never read 0.
      - alert: WikibotDown
        expr: absent(wikibot_ready == 1)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No replica can answer. Check the containers, their logs and the database.

      - alert: WikibotFailingRequests
        expr: wikibot:availability:ratio_rate10m < 0.95 unless on () max(wikibot_paused) == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: More than 5% of API requests fail. The log has each cause.

      # 24 hours plus 2 of grace. Raise it if reindex.cron is rarer than daily.
      - alert: WikibotIndexStale
        expr: max(wikibot_index_age_seconds) > 26 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A source has not been read for over a day. Admin › Sources says why.

      # On some platforms only one replica listens, so one connection is enough.
      - alert: WikibotPlatformDown
        expr: max by (platform) (wikibot_platform_up) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica is connected to {{ $labels.platform }}. Admin › Sources says why.
