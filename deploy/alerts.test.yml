# Every series is healthy for 30 minutes, and then not. `promtool test rules` runs this.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'carom_requests_total{status="302"}', values: 0+10000x90}
      - {series: 'carom_requests_total{status="503"}', values: 0+1x30 30+200x60}
      - {series: 'carom_api_requests_total{method="POST",route="/api/v1/links",status="201"}', values: 0+10000x90}
      - {series: 'carom_api_requests_total{method="POST",route="/api/v1/links",status="503"}', values: 0+1x30 30+400x60}
      - {series: 'carom_request_seconds_bucket{le="0.005"}', values: 0+100x30 3000+90x60}
      - {series: 'carom_request_seconds_bucket{le="0.01"}', values: 0+100x30 3000+100x60}
      - {series: 'carom_request_seconds_bucket{le="+Inf"}', values: 0+100x30 3000+100x60}
      - {series: 'carom_create_seconds_bucket{le="0.25"}', values: 0+100x30 3000+90x60}
      - {series: 'carom_create_seconds_bucket{le="1"}', values: 0+100x30 3000+100x60}
      - {series: 'carom_create_seconds_bucket{le="+Inf"}', values: 0+100x30 3000+100x60}
      - {series: 'carom_feed_stale_seconds', values: 0x30 60+60x60}
      - {series: 'carom_feed_foreign_store', values: 0x30 1x60}
      - {series: 'carom_snapshot_damaged', values: 0x30 1x60}
      - {series: 'carom_engine_lag_commits', values: 3x30 5000x60}
      - {series: 'carom_edges_failing', values: 0x30 1x60}
      - {series: 'carom_backup_timestamp_seconds', values: 0x30 -200000x60}
      - {series: 'carom_lease_failing', values: 0x30 1x60}
      - {series: 'carom_keyspace_used_ratio', values: 0.5x30 0.9x60}
      - {series: 'carom_clicks_dropped_total{at="spool"}', values: 0x30 0+10x60}
      - {series: 'carom_changes_unsaved', values: 0x30 1x60}
      - {series: 'carom_certificate_expiry_timestamp_seconds', values: 9000000x30 90000x60}
      - {series: 'carom_keyspace_used_ratio{instance="old"}', values: 2x30 65x60}
      - {series: 'carom_click_file_damaged', values: 0x30 1x60}
      - {series: 'up{instance="engine"}', values: 1x30 0x60}
      - {series: 'carom_ready{instance="engine"}', values: 1x30 stale}
      - {series: 'up{instance="control"}', values: 1x30 0x60}
      - {series: 'carom_store_up{instance="control"}', values: 1x30 stale}
      - {series: 'up{instance="another program"}', values: 0x90}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 29m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples:
          - {labels: '{alertname="CaromRedirectsFailing"}', value: 1}
          - {labels: '{alertname="CaromCreatesFailing"}', value: 1}
          - {labels: '{alertname="CaromEngineDown"}', value: 1}
          - {labels: '{alertname="CaromControlDown"}', value: 1}
          - {labels: '{alertname="CaromBackupOld"}', value: 1}
          - {labels: '{alertname="CaromEdgeFailing"}', value: 1}
          - {labels: '{alertname="CaromRedirectsSlow"}', value: 1}
          - {labels: '{alertname="CaromCreatesSlow"}', value: 1}
          - {labels: '{alertname="CaromFeedStale"}', value: 1}
          - {labels: '{alertname="CaromForeignStore"}', value: 1}
          - {labels: '{alertname="CaromSnapshotDamaged"}', value: 1}
          - {labels: '{alertname="CaromFeedLagging"}', value: 1}
          - {labels: '{alertname="CaromLeaseFailing"}', value: 1}
          - {labels: '{alertname="CaromKeyspaceLow"}', value: 1}
          - {labels: '{alertname="CaromKeyspaceExhausted"}', value: 1}
          - {labels: '{alertname="CaromClicksDropped"}', value: 1}
          - {labels: '{alertname="CaromClickFileDamaged"}', value: 1}
          - {labels: '{alertname="CaromChangesUnsaved"}', value: 1}
          - {labels: '{alertname="CaromCertificateExpiring"}', value: 1}
