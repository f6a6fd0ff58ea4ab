# For `promtool test rules`, which `make interop` runs. In each test, only the instance or topic named "bad" may fire.
rule_files: [../../deploy/helm/weir/files/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a share of the judged records, over all replicas
    interval: 1m
    input_series:
      - {series: 'weir_violations_total{instance="a", topic="bad", code="bad_payload"}', values: 0+5x30}
      - {series: 'weir_records_total{instance="a", topic="bad", outcome="clean"}', values: 0+45x30}
      - {series: 'weir_records_total{instance="a", topic="bad", outcome="tagged"}', values: 0+5x30}
      - {series: 'weir_records_total{instance="b", topic="bad", outcome="clean"}', values: 0+50x30}
      - {series: 'weir_records_total{instance="b", topic="bad", outcome="unchecked"}', values: 0+9000x30}
      - {series: 'weir_violations_total{instance="a", topic="good", code="bad_payload"}', values: 0+5x30}
      - {series: 'weir_records_total{instance="a", topic="good", outcome="clean"}', values: 0+1000x30}
    alert_rule_test:
      - {eval_time: 9m, alertname: WeirViolationRate}
      - eval_time: 15m
        alertname: WeirViolationRate
        exp_alerts:
          - exp_labels: {severity: warning, topic: bad}
            exp_annotations: {summary: 5% of the records on bad break its contract.}

  - name: states that last, and not blips
    interval: 1m
    input_series:
      - {series: 'weir_registry_up{instance="bad"}', values: 1 0x9}
      - {series: 'weir_registry_up{instance="good"}', values: 1x7 0 0}
      - {series: 'weir_key_service_up{instance="bad"}', values: 1 0x9}
      - {series: 'weir_key_service_up{instance="good"}', values: 1x7 0 0}
      - {series: 'weir_ready{instance="bad"}', values: 1 0x9}
      - {series: 'weir_ready{instance="good"}', values: 1x7 0 0}
      - {series: 'weir_reload_failing{instance="bad"}', values: 0 1x9}
      - {series: 'weir_reload_failing{instance="good"}', values: 1x7 0 0}
    alert_rule_test:
      - eval_time: 9m
        alertname: WeirRegistryDown
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad}
            exp_annotations: {summary: bad has no answer from the Schema Registry; records with new schemas wait.}
      - eval_time: 9m
        alertname: WeirKeyServiceDown
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad}
            exp_annotations: {summary: bad cannot fetch a key; records that need it wait.}
      - eval_time: 9m
        alertname: WeirNotReady
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad}
            exp_annotations: {summary: bad is not ready; its log says why.}
      - eval_time: 9m
        alertname: WeirReloadFailed
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: "bad refused a new configuration, and still runs the old one."}

  - name: one failed write fires, and clears by itself
    interval: 1m
    input_series:
      - {series: 'weir_dead_letters_total{instance="bad", result="failure"}', values: 0 0 1x20}
      - {series: 'weir_dead_letters_total{instance="good", result="success"}', values: 0+9x20}
      - {series: 'weir_audit_failures_total{instance="bad"}', values: 0 0 1x20}
      - {series: 'weir_audit_failing{instance="bad"}', values: 0x14 1x5}
      - {series: 'weir_audit_failing{instance="good"}', values: 0x20}
    alert_rule_test:
      - eval_time: 4m
        alertname: WeirDeadLettersFailing
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, result: failure}
            exp_annotations: {summary: bad cannot write dead letters; their producers get errors.}
      - {eval_time: 10m, alertname: WeirDeadLettersFailing}
      - eval_time: 4m
        alertname: WeirAuditFailing
        exp_alerts: &audit
          - exp_labels: {severity: critical, instance: bad}
            exp_annotations: {summary: bad cannot write its audit log; requests that need an entry get errors.}
      - {eval_time: 10m, alertname: WeirAuditFailing}
      - {eval_time: 18m, alertname: WeirAuditFailing, exp_alerts: *audit}

  - name: the slowest hundredth
    interval: 1m
    input_series:
      - {series: 'weir_added_latency_seconds_bucket{instance="bad", direction="produce", le="0.1"}', values: 0+950x20}
      - {series: 'weir_added_latency_seconds_bucket{instance="bad", direction="produce", le="0.25"}', values: 0+1000x20}
      - {series: 'weir_added_latency_seconds_bucket{instance="bad", direction="produce", le="+Inf"}', values: 0+1000x20}
      - {series: 'weir_added_latency_seconds_bucket{instance="good", direction="produce", le="0.1"}', values: 0+995x20}
      - {series: 'weir_added_latency_seconds_bucket{instance="good", direction="produce", le="0.25"}', values: 0+1000x20}
      - {series: 'weir_added_latency_seconds_bucket{instance="good", direction="produce", le="+Inf"}', values: 0+1000x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: WeirAddedLatency
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, direction: produce}
            exp_annotations: {summary: bad adds over 100 ms to one produce in a hundred.}

  - name: 30 days left, 10 days, and expired; the clock starts at 0
    interval: 1m
    input_series:
      - {series: 'weir_certificate_expiry_timestamp_seconds{instance="good", certificate="a"}', values: 2592000x20}
      - {series: 'weir_certificate_expiry_timestamp_seconds{instance="bad", certificate="b"}', values: 864000x20}
      - {series: 'weir_certificate_expiry_timestamp_seconds{instance="bad", certificate="c"}', values: 60x20}
    alert_rule_test:
      - eval_time: 20m
        alertname: WeirCertificateExpiring
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, certificate: b}
            exp_annotations: {summary: The certificate b on bad expires within 14 days.}
      - eval_time: 20m
        alertname: WeirCertificateAboutToExpire
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, certificate: c}
            exp_annotations: {summary: The certificate c on bad has under 3 days left.}

  - name: limits
    interval: 1m
    input_series:
      - {series: 'weir_connections{instance="bad"}', values: 95x9}
      - {series: 'weir_connections{instance="good"}', values: 85x9}
      - {series: 'weir_connections_limit{instance="bad"}', values: 100x9}
      - {series: 'weir_connections_limit{instance="good"}', values: 100x9}
      - {series: 'weir_memory_used_bytes{instance="bad", pool="requests"}', values: 85x9}
      - {series: 'weir_memory_used_bytes{instance="good", pool="requests"}', values: 75x9}
      - {series: 'weir_memory_budget_bytes{instance="bad", pool="requests"}', values: 100x9}
      - {series: 'weir_memory_budget_bytes{instance="good", pool="requests"}', values: 100x9}
    alert_rule_test:
      - eval_time: 9m
        alertname: WeirConnectionsNearLimit
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: bad is using over 90% of limits.connections.}
      - eval_time: 9m
        alertname: WeirMemoryNearLimit
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, pool: requests}
            exp_annotations: {summary: bad is using over 80% of its memory for requests.}
