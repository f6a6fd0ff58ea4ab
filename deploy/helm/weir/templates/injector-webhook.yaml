{{- if .Values.injector.enabled }}
{{- $tls := .Values.injector.tls }}
{{- $name := print (include "weir.name" .) "-injector" }}
{{- $part := dict "root" $ "component" "injector" "name" $name }}
{{- $host := printf "%s.%s.svc" $name .Release.Namespace }}
{{- $caBundle := b64enc $tls.caBundle }}
{{- $annotations := dict }}
{{- if or (ne (empty $tls.secretName) (empty $tls.caBundle)) (and $tls.certManager $tls.secretName) }}
{{- fail "injector.tls: set certManager, or both secretName and caBundle, or none of them" }}
{{- else if $tls.certManager }}
{{- /* A CA of its own, so that the API server's trust outlasts each renewal. */}}
{{- $annotations = dict "cert-manager.io/inject-ca-from" (printf "%s/%s-ca" .Release.Namespace $name) }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "weir.metadata" (merge (dict "name" (print $name "-ca")) $part) | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "weir.metadata" (merge (dict "name" (print $name "-ca")) $part) | nindent 2 }}
spec:
  isCA: true
  commonName: weir-injector-ca
  duration: 87600h
  privateKey: {rotationPolicy: Never}
  secretName: {{ $name }}-ca
  issuerRef: {name: {{ $name }}-ca}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "weir.metadata" $part | nindent 2 }}
spec:
  ca: {secretName: {{ $name }}-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "weir.metadata" $part | nindent 2 }}
spec:
  dnsNames: [{{ $host }}]
  secretName: {{ $name }}
  issuerRef: {name: {{ $name }}}
{{- else if not $tls.secretName }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace $name).data }}
{{- if not $data }}
{{- $ca := genCA "weir-injector-ca" 3650 }}
{{- $pair := genSignedCert "weir-injector" nil (list $host) 3650 $ca }}
{{- $data = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key) }}
{{- end }}
{{- $caBundle = get $data "ca.crt" }}
apiVersion: v1
kind: Secret
metadata: {{- include "weir.metadata" $part | nindent 2 }}
type: kubernetes.io/tls
data: {{- toYaml $data | nindent 2 }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {{- include "weir.metadata" (merge (dict "name" (print $name "." .Release.Namespace) "clusterWide" true "annotations" $annotations) $part) | nindent 2 }}
webhooks:
  - name: {{ $host }}
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 10
    clientConfig:
      service: {name: {{ $name }}, namespace: {{ quote .Release.Namespace }}, port: {{ .Values.injector.port }}, path: /mutate}
      {{- with $caBundle }}
      caBundle: {{ . }}
      {{- end }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced}
    {{- with .Values.injector.namespaceSelector }}
    namespaceSelector: {{- toYaml . | nindent 6 }}
    {{- end }}
    # A pod that asked for weir must not start without it. The API server tests these conditions
    # itself, so no other pod depends on the injector.
    failurePolicy: Fail
    matchConditions:
      - name: asks-for-weir
        expression: >-
          has(object.metadata.annotations) &&
          object.metadata.annotations.exists(name, name.startsWith('weir/')) &&
          !('weir/inject' in object.metadata.annotations && object.metadata.annotations['weir/inject'] == 'false')
      - name: lacks-the-sidecar
        expression: >-
          !(has(object.spec.initContainers) && object.spec.initContainers.exists(c, has(c.name) && c.name == 'weir') &&
          has(object.spec.volumes) && object.spec.volumes.exists(v, has(v.name) && v.name == 'weir-config'))
{{- end }}
