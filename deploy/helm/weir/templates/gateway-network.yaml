{{- if .Values.gateway.enabled }}
{{- $service := .Values.gateway.service }}
{{- $part := dict "root" $ "component" "gateway" "name" (include "weir.name" .) }}
{{- $ports := include "weir.ports" . | splitList " " }}
apiVersion: v1
kind: Service
metadata: {{- include "weir.metadata" (merge (dict "annotations" $service.annotations) $part) | nindent 2 }}
spec:
  type: {{ $service.type }}
  {{- if eq $service.type "LoadBalancer" }}
  externalTrafficPolicy: {{ $service.externalTrafficPolicy }}
  {{- with $service.loadBalancerSourceRanges }}
  loadBalancerSourceRanges: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- end }}
  selector: {{- include "weir.selector" $part | nindent 4 }}
  ports:
    {{- range $ports }}
    - {name: kafka-{{ . }}, port: {{ . }}, appProtocol: tcp}
    {{- end }}
---
# Apart from the other Service, so that no load balancer exposes the metrics.
apiVersion: v1
kind: Service
metadata: {{- include "weir.metadata" (merge (dict "name" (print $part.name "-admin")) $part) | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "weir.selector" $part | nindent 4 }}
  ports:
    - {name: admin, port: {{ include "weir.adminPort" . }}, appProtocol: http}
{{- with .Values.networkPolicy }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "weir.metadata" $part | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "weir.selector" $part | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    - ports:
        {{- range $ports }}
        - port: {{ . }}
        {{- end }}
      {{- with .clients }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    - ports:
        - port: {{ include "weir.adminPort" $ }}
      {{- with .monitors }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
  {{- with .egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
