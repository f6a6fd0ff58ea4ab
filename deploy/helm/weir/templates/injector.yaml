{{- if .Values.injector.enabled }}
{{- $injector := .Values.injector }}
{{- $part := dict "root" $ "component" "injector" "name" (print (include "weir.name" .) "-injector") }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "weir.metadata" $part | nindent 2 }}
spec:
  replicas: {{ $injector.replicas }}
  {{- include "weir.pods" $part | nindent 2 }}
      containers:
        - {{ include "weir.container" $part | indent 10 | trim }}
          args:
            - webhook
            - --image={{ include "weir.image" . }}
            - --listen=0.0.0.0:{{ $injector.port }}
            - --cert-file=/etc/weir/tls.crt
            - --key-file=/etc/weir/tls.key
          ports:
            - {name: https, containerPort: {{ $injector.port }}}
          readinessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 3
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          lifecycle:
            # Until the API servers have stopped calling this pod.
            preStop:
              sleep: {seconds: 5}
          volumeMounts:
            - {name: tls, mountPath: /etc/weir, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: {{ $injector.tls.secretName | default $part.name | quote }}}
---
{{ include "weir.disruptionBudget" $part }}
---
apiVersion: v1
kind: Service
metadata: {{- include "weir.metadata" $part | nindent 2 }}
spec:
  selector: {{- include "weir.selector" $part | nindent 4 }}
  ports:
    - {name: https, port: {{ $injector.port }}}
{{- if .Values.networkPolicy.enabled }}
---
# No selector names an API server, so anyone may call unless their addresses are given. The injector itself calls nobody.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "weir.metadata" $part | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "weir.selector" $part | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: {{ $injector.port }}}]
      {{- with .Values.networkPolicy.apiServers }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
{{- end }}
