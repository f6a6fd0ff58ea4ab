# Prometheus alerts for weir. docs/telemetry.md says what each means, and what to do.
groups:
  - name: weir
    rules:
      - alert: WeirViolationRate
        expr: |
          sum by (namespace, job, topic) (rate(weir_violations_total[5m]))
            / sum by (namespace, job, topic) (rate(weir_records_total{outcome!~"unchecked|retried"}[5m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the records on {{ $labels.topic }} break its contract."

      - alert: WeirRegistryDown
        expr: weir_registry_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no answer from the Schema Registry; records with new schemas wait."

      - alert: WeirKeyServiceDown
        expr: weir_key_service_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot fetch a key; records that need it wait."

      - alert: WeirDeadLettersFailing
        expr: increase(weir_dead_letters_total{result="failure"}[5m]) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write dead letters; their producers get errors."

      - alert: WeirAuditFailing
        expr: weir_audit_failing == 1 or increase(weir_audit_failures_total[5m]) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write its audit log; requests that need an entry get errors."

      - alert: WeirReloadFailed
        expr: weir_reload_failing == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused a new configuration, and still runs the old one."

      - alert: WeirAddedLatency
        expr: histogram_quantile(0.99, rate(weir_added_latency_seconds_bucket[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} adds over 100 ms to one {{ $labels.direction }} in a hundred."

      - alert: WeirCertificateExpiring
        expr: weir_certificate_expiry_timestamp_seconds - time() < 14 * 86400 >= 3 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The certificate {{ $labels.certificate }} on {{ $labels.instance }} expires within 14 days."

      - alert: WeirCertificateAboutToExpire
        expr: weir_certificate_expiry_timestamp_seconds - time() < 3 * 86400
        labels: {severity: critical}
        annotations:
          summary: "The certificate {{ $labels.certificate }} on {{ $labels.instance }} has under 3 days left."

      - alert: WeirNotReady
        expr: weir_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not ready; its log says why."

      - alert: WeirConnectionsNearLimit
        expr: weir_connections / weir_connections_limit > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is using over 90% of limits.connections."

      - alert: WeirMemoryNearLimit
        expr: weir_memory_used_bytes / weir_memory_budget_bytes > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is using over 80% of its memory for {{ $labels.pool }}."
