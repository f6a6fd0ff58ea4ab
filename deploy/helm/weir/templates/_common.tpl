{{- define "weir.name" -}}
{{- $default := ternary .Release.Name (print .Release.Name "-weir") (contains "weir" .Release.Name) -}}
{{- .Values.fullnameOverride | default $default | replace "." "-" | trunc 50 | trimSuffix "-" -}}
{{- end -}}

{{- define "weir.image" -}}
{{- with .Values.image -}}
{{- if not (and .repository (or .tag .digest)) -}}
{{- fail "set image.repository and image.tag: weir's image is published nowhere, so build it from the Dockerfile and push it to your registry" -}}
{{- end -}}
{{- .repository }}{{ with .tag }}:{{ . }}{{ end }}{{ with .digest }}@{{ . }}{{ end -}}
{{- end -}}
{{- end -}}

{{- /* The templates below take a part: (dict "root" $ "component" "gateway" "name" ...). */ -}}

{{- define "weir.selector" -}}
app.kubernetes.io/name: weir
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .component }}
{{- end -}}

{{- define "weir.metadata" -}}
name: {{ .name | quote }}
{{- if not .clusterWide }}
namespace: {{ .root.Release.Namespace | quote }}
{{- end }}
labels:
  {{- include "weir.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
  helm.sh/chart: {{ print .root.Chart.Name "-" .root.Chart.Version | replace "+" "_" }}
  {{- with .labels }}{{ toYaml . | nindent 2 }}{{ end }}
{{- with .annotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{- /* A Deployment's spec, up to its containers. */ -}}
{{- define "weir.pods" -}}
{{- $values := get .root.Values .component -}}
selector:
  matchLabels: {{- include "weir.selector" . | nindent 4 }}
strategy:
  type: RollingUpdate
  rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
minReadySeconds: 5
template:
  metadata:
    labels:
      {{- include "weir.selector" . | nindent 6 }}
      {{- with $values.podLabels }}{{ toYaml . | nindent 6 }}{{ end }}
    {{- with merge dict (.podAnnotations | default dict) $values.podAnnotations }}
    annotations: {{- toYaml . | nindent 6 }}
    {{- end }}
  spec:
    automountServiceAccountToken: false
    enableServiceLinks: false
    securityContext: {{- toYaml .root.Values.podSecurityContext | nindent 6 }}
    {{- with .root.Values.image.pullSecrets }}
    imagePullSecrets:
      {{- range . }}
      - name: {{ quote . }}
      {{- end }}
    {{- end }}
    {{- range $key, $value := pick $values "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
    {{- if $value }}{{ toYaml (dict $key $value) | nindent 4 }}{{ end }}
    {{- end }}
    {{- if not $values.topologySpreadConstraints }}
    topologySpreadConstraints:
      {{- range list "topology.kubernetes.io/zone" "kubernetes.io/hostname" }}
      - topologyKey: {{ . }}
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels: {{- include "weir.selector" $ | nindent 12 }}
      {{- end }}
    {{- end }}
{{- end -}}

{{- define "weir.container" -}}
name: weir
image: {{ include "weir.image" .root | quote }}
imagePullPolicy: {{ .root.Values.image.pullPolicy }}
resources: {{- toYaml (get .root.Values .component).resources | nindent 2 }}
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
{{- end -}}

{{- define "weir.disruptionBudget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "weir.metadata" . | nindent 2 }}
spec:
  maxUnavailable: {{ (get .root.Values .component).maxUnavailable }}
  # While Kafka is down no gateway is ready, which must not block the draining of nodes.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "weir.selector" . | nindent 6 }}
{{- end -}}
