# Prometheus rules. docs/runbook.md says what to do about each alert.
groups:
  - name: carom-objectives
    rules:
      - record: carom:redirect_errors:ratio_rate5m
        expr: sum(rate(carom_requests_total{status="503"}[5m])) / sum(rate(carom_requests_total[5m]))
      - record: carom:redirect_errors:ratio_rate30m
        expr: sum(rate(carom_requests_total{status="503"}[30m])) / sum(rate(carom_requests_total[30m]))
      - record: carom:redirect_errors:ratio_rate1h
        expr: sum(rate(carom_requests_total{status="503"}[1h])) / sum(rate(carom_requests_total[1h]))
      - record: carom:redirect_errors:ratio_rate6h
        expr: sum(rate(carom_requests_total{status="503"}[6h])) / sum(rate(carom_requests_total[6h]))
      - record: carom:create_errors:ratio_rate5m
        expr: sum(rate(carom_api_requests_total{method="POST",route=~"/api/v1/(links|urls|shorten|bulk)",status=~"5.."}[5m])) / sum(rate(carom_api_requests_total{method="POST",route=~"/api/v1/(links|urls|shorten|bulk)"}[5m]))
      - record: carom:create_errors:ratio_rate30m
        expr: sum(rate(carom_api_requests_total{method="POST",route=~"/api/v1/(links|urls|shorten|bulk)",status=~"5.."}[30m])) / sum(rate(carom_api_requests_total{method="POST",route=~"/api/v1/(links|urls|shorten|bulk)"}[30m]))
      - record: carom:create_errors:ratio_rate1h
        expr: sum(rate(carom_api_requests_total{method="POST",route=~"/api/v1/(links|urls|shorten|bulk)",status=~"5.."}[1h])) / sum(rate(carom_api_requests_total{method="POST",route=~"/api/v1/(links|urls|shorten|bulk)"}[1h]))
      - record: carom:create_errors:ratio_rate6h
        expr: sum(rate(carom_api_requests_total{method="POST",route=~"/api/v1/(links|urls|shorten|bulk)",status=~"5.."}[6h])) / sum(rate(carom_api_requests_total{method="POST",route=~"/api/v1/(links|urls|shorten|bulk)"}[6h]))
      # Either 2% of a 30-day budget has gone in an hour, or 5% in six, and it is still going.
      - alert: CaromRedirectsFailing
        expr: >
          (carom:redirect_errors:ratio_rate1h > 14.4 * 0.0005 and carom:redirect_errors:ratio_rate5m > 14.4 * 0.0005)
          or (carom:redirect_errors:ratio_rate6h > 6 * 0.0005 and carom:redirect_errors:ratio_rate30m > 6 * 0.0005)
        labels: {severity: page}
        annotations: {summary: Redirects will miss their 99.95%}
      - alert: CaromCreatesFailing
        expr: >
          (carom:create_errors:ratio_rate1h > 14.4 * 0.001 and carom:create_errors:ratio_rate5m > 14.4 * 0.001)
          or (carom:create_errors:ratio_rate6h > 6 * 0.001 and carom:create_errors:ratio_rate30m > 6 * 0.001)
        labels: {severity: page}
        annotations: {summary: Creates will miss their 99.9%}
  - name: carom-health
    rules:
      # A target is known by what it has served before, so scrape jobs may have any names.
      - alert: CaromEngineDown
        expr: up == 0 and on (job, instance) last_over_time(carom_ready[7d])
        for: 2m
        labels: {severity: page}
        annotations: {summary: An engine does not answer}
      - alert: CaromControlDown
        expr: up == 0 and on (job, instance) last_over_time(carom_store_up[7d])
        for: 2m
        labels: {severity: page}
        annotations: {summary: A control does not answer}
      - alert: CaromRedirectsSlow
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(carom_request_seconds_bucket[5m]))) > 0.005
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: An engine takes over 5 ms for one request in 100}
      - alert: CaromCreatesSlow
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(carom_create_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: One create in 100 takes over 250 ms}
      - alert: CaromFeedStale
        expr: carom_feed_stale_seconds > 30
        for: 2m
        labels: {severity: page}
        annotations: {summary: An engine gets no changes or takedowns}
      - alert: CaromForeignStore
        expr: carom_feed_foreign_store == 1
        for: 1m
        labels: {severity: page}
        annotations: {summary: Control has another store than the one that an engine's links came from}
      - alert: CaromSnapshotDamaged
        expr: carom_snapshot_damaged == 1
        for: 1m
        labels: {severity: page}
        annotations: {summary: An engine answers 503 for a damaged part of its table}
      - alert: CaromFeedLagging
        expr: carom_engine_lag_commits > 1000
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: An engine is far behind the feed}
      - alert: CaromLeaseFailing
        expr: carom_lease_failing == 1
        for: 2m
        labels: {severity: page}
        annotations: {summary: Control cannot lease codes and will run out}
      - alert: CaromEdgeFailing
        expr: carom_edges_failing > 0
        for: 5m
        labels: {severity: page}
        annotations: {summary: A CDN's edge gets no changes or takedowns}
      - alert: CaromBackupOld
        expr: time() - carom_backup_timestamp_seconds > 2 * 86400
        for: 30m
        labels: {severity: ticket}
        annotations: {summary: The store has had no backup for two days}
      - alert: CaromKeyspaceLow
        expr: carom_keyspace_used_ratio > 0.8 < 1
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: New codes will soon have 8 characters}
      - alert: CaromKeyspaceExhausted
        expr: carom_keyspace_used_ratio > 60
        for: 10m
        labels: {severity: page}
        annotations: {summary: The 8-character codes are nearly used up}
      - alert: CaromClicksDropped
        expr: sum by (instance) (rate(carom_clicks_dropped_total[5m])) > 0
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: An engine is losing clicks}
      - alert: CaromClickFileDamaged
        expr: carom_click_file_damaged == 1
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: A file of control's clicks is damaged}
      - alert: CaromChangesUnsaved
        expr: carom_changes_unsaved == 1
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: An engine cannot write to its disk}
      - alert: CaromCertificateExpiring
        expr: carom_certificate_expiry_timestamp_seconds - time() < 2 * 86400
        for: 10m
        labels: {severity: page}
        annotations: {summary: A certificate has not been renewed}
