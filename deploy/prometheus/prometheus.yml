global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # The service's name resolves to the address of every replica.
  - job_name: wikibot
    dns_sd_configs:
      - names: [wikibot]
        type: A
        port: 8000
        refresh_interval: 15s
