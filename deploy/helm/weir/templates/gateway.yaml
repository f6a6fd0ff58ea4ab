{{- if .Values.gateway.enabled }}
{{- $gateway := .Values.gateway }}
{{- $part := dict "root" $ "component" "gateway" "name" (include "weir.name" .) }}
{{- $config := include "weir.config" . }}
{{- /* weir reloads contracts by itself. A change to the rest replaces the pods. */}}
{{- $digest := omit (fromYaml $config) "mode" "topics" "topic_names" "include" "keys" | toYaml | sha256sum }}
{{- if hasKey $gateway.files "weir.yaml" }}{{ fail "gateway.files: weir.yaml comes from gateway.config; give this file another name" }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "weir.metadata" $part | nindent 2 }}
data: {{- merge (dict "weir.yaml" (print $config "\n")) $gateway.files | toYaml | nindent 2 }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "weir.metadata" (merge (dict "annotations" $gateway.serviceAccount.annotations) $part) | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "weir.metadata" $part | nindent 2 }}
spec:
  {{- if not $gateway.autoscaling.enabled }}
  replicas: {{ $gateway.replicas }}
  {{- end }}
  {{- include "weir.pods" (merge (dict "podAnnotations" (dict "checksum/config" $digest)) $part) | nindent 2 }}
      serviceAccountName: {{ $part.name }}
      terminationGracePeriodSeconds: {{ add $gateway.drain.delaySeconds $gateway.drain.timeoutSeconds 5 }}
      containers:
        - {{ include "weir.container" $part | indent 10 | trim }}
          args: [serve, --config=/etc/weir/weir.yaml]
          ports:
            - {name: admin, containerPort: {{ include "weir.adminPort" . }}}
            {{- range include "weir.ports" . | splitList " " }}
            - {name: kafka-{{ . }}, containerPort: {{ . }}}
            {{- end }}
          {{- with $gateway.env }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- with $gateway.envSecrets }}
          envFrom:
            {{- range . }}
            - secretRef: {name: {{ quote . }}}
            {{- end }}
          {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 3
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 5
          volumeMounts:
            - {name: config, mountPath: /etc/weir, readOnly: true}
            {{- range $i, $name := $gateway.secrets }}
            - {name: secret-{{ $i }}, mountPath: /etc/weir-secrets/{{ $name }}, readOnly: true}
            {{- end }}
            {{- with $gateway.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: config
          configMap: {name: {{ $part.name }}}
        {{- range $i, $name := $gateway.secrets }}
        - name: secret-{{ $i }}
          secret: {secretName: {{ quote $name }}}
        {{- end }}
        {{- with $gateway.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
---
{{ include "weir.disruptionBudget" $part }}
{{- with $gateway.autoscaling }}
{{- if .enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "weir.metadata" $part | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $part.name }}}
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ .targetCPUUtilization }}}
  behavior:
    # Each pod that goes makes its clients reconnect.
    scaleDown:
      policies: [{type: Pods, value: 1, periodSeconds: 120}]
{{- end }}
{{- end }}
{{- end }}
