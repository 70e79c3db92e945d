rule_files: [../../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - name: one replica is enough, and none is an outage
    interval: 1m
    input_series:
      - {series: 'wikibot_ready{instance="a"}', values: 1x10 stale}
      - {series: 'wikibot_ready{instance="b"}', values: 0x20}
    alert_rule_test:
      - {alertname: WikibotDown, eval_time: 9m}
      - alertname: WikibotDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica can answer. Check the containers, their logs and the database.

  - name: failures count, unless an admin has paused the bot
    interval: 1m
    input_series:
      - {series: 'wikibot_http_requests_total{route="/api/chat",status="200"}', values: 0+9x60}
      - {series: 'wikibot_http_requests_total{route="/api/chat",status="503"}', values: 0x20 0+3x40}
      - {series: 'wikibot_http_requests_total{route="/api/chat",status="429"}', values: 0+5x60}
      - {series: 'wikibot_http_requests_total{route="/ready",status="503"}', values: 0+9x60}
      - {series: wikibot_paused, values: 0x50 1x10}
    alert_rule_test:
      - {alertname: WikibotFailingRequests, eval_time: 20m}
      - alertname: WikibotFailingRequests
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: More than 5% of API requests fail. The log has each cause.
      - {alertname: WikibotFailingRequests, eval_time: 55m}

  - name: a missed night
    interval: 1m
    input_series:
      - {series: wikibot_index_age_seconds, values: 91800+60x60}
    alert_rule_test:
      - {alertname: WikibotIndexStale, eval_time: 25m}
      - alertname: WikibotIndexStale
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A source has not been read for over a day. Admin › Sources says why.

  - name: a platform that no replica reaches
    interval: 1m
    input_series:
      - {series: 'wikibot_platform_up{instance="a",platform="telegram"}', values: 1x10}
      - {series: 'wikibot_platform_up{instance="b",platform="telegram"}', values: 0x10}
      - {series: 'wikibot_platform_up{instance="a",platform="slack"}', values: 0x10}
    alert_rule_test:
      - alertname: WikibotPlatformDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, platform: slack}
            exp_annotations:
              summary: No replica is connected to slack. Admin › Sources says why.
