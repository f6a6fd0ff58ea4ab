{{- $monitoring := .Values.monitoring }}
{{- $name := include "weir.name" . }}
{{- $part := dict "root" $ "component" "monitoring" "name" $name "labels" $monitoring.labels }}
{{- if and $monitoring.serviceMonitor .Values.gateway.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "weir.metadata" $part | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "weir.selector" (dict "root" $ "component" "gateway") | nindent 6 }}
  endpoints:
    - {port: admin, path: /metrics}
{{- end }}
{{- if $monitoring.sidecarPodMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- include "weir.metadata" (merge (dict "name" (print $name "-sidecars")) $part) | nindent 2 }}
spec:
  # Only the sidecar has a port of this name.
  namespaceSelector: {any: true}
  selector: {}
  podMetricsEndpoints:
    - {port: weir-admin, path: /metrics}
{{- end }}
{{- if $monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "weir.metadata" $part | nindent 2 }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "weir.metadata" (merge (dict "name" (print $name "-dashboard") "labels" (dict "grafana_dashboard" "1")) $part) | nindent 2 }}
data:
  weir.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
