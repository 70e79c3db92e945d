apiVersion: 1
providers:
  - name: wikibot
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
