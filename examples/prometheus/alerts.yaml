# Prometheus alert rules for `sluice serve`, scraped as the job "sluice". List this file under rule_files.
# Spikes in a tag and lost precision need weeks of history and people's labels: `sluice monitor` finds those.
groups:
  - name: sluice
    rules:
      - alert: SluiceDown
        expr: up{job="sluice"} == 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} does not answer"}

      - alert: SluiceRequestsFail
        expr: |
          sum by (model) (rate(sluice_requests_total{code!="200"}[5m]))
            / sum by (model) (rate(sluice_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: page}
        annotations: {summary: "{{ $value | humanizePercentage }} of the requests to {{ $labels.model }} are refused or fail"}

      - alert: SluiceSlow # raise the bound if clients send large batches
        expr: histogram_quantile(0.99, sum by (model, le) (rate(sluice_request_duration_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "The slowest 1% of requests to {{ $labels.model }} take over {{ $value | humanizeDuration }}"}

      - alert: SluiceChangeNotApplied
        expr: sluice_reload_failing == 1
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "A new version or rules file of {{ $labels.model }} is not being served; GET /v1/models says why"}

      - alert: SluiceLogLosesRows
        expr: increase(sluice_log_dropped_rows_total[10m]) > 0
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.instance }} cannot write its log of predictions"}

      - alert: SluiceMoreGoesToReview
        expr: |
          sum by (model) (rate(sluice_rows_total{decision="review"}[1h])) / sum by (model) (rate(sluice_rows_total[1h]))
            > 0.1 + sum by (model) (rate(sluice_rows_total{decision="review"}[7d])) / sum by (model) (rate(sluice_rows_total[7d]))
          and sum by (model) (increase(sluice_rows_total[1h])) > 200
        for: 30m
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.model }} sends {{ $value | humanizePercentage }} of its rows to review, 10 points more than usual"}

      - alert: SluiceSilent
        expr: sum by (model) (increase(sluice_rows_total[1h])) == 0 and sum by (model) (increase(sluice_rows_total[1h] offset 1w)) > 50
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.model }} has had no rows for an hour that is usually busy"}
