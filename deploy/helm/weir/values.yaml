# weir's image is published nowhere. Build it from the Dockerfile, and push it to your own registry.
image:
  repository: ""
  tag: ""
  # sha256:...; with a digest, the tag may be empty.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets. A pod with a sidecar needs its own imagePullSecrets.
  pullSecrets: []

# The name of the gateway's Service. Default: the release's name, with -weir unless it holds that.
fullnameOverride: ""

# On OpenShift, set runAsUser and runAsGroup to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}

gateway:
  enabled: true
  # weir's configuration, but for admin and drain. It needs upstream.bootstrap, and listen.broker_count
  # unless routing is sni. A listener's address defaults to 0.0.0.0:19092, and its advertise to the Service.
  config: {}
  # More files beside it, by name: schemas, included contracts, CA certificates.
  files: {}
  # Names of Secrets, each mounted at /etc/weir-secrets/NAME.
  secrets: []
  # Names of Secrets whose keys become variables, for ${env:KEY}.
  envSecrets: []
  env: []
  extraVolumes: []
  extraVolumeMounts: []

  drain:
    # How long a pod that is told to stop goes on accepting. Make it longer than your load balancer takes to notice.
    delaySeconds: 10
    timeoutSeconds: 20

  replicas: 3
  autoscaling:
    enabled: false
    minReplicas: 3
    maxReplicas: 10
    targetCPUUtilization: 70
  maxUnavailable: 1
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {memory: 1Gi}

  service:
    type: ClusterIP
    annotations: {}
    # Local keeps clients' addresses for the audit log.
    externalTrafficPolicy: Local
    loadBalancerSourceRanges: []
  serviceAccount:
    # For a workload identity.
    annotations: {}

  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # Default: over zones and nodes, where there is room.
  topologySpreadConstraints: []

injector:
  enabled: false
  port: 9443
  replicas: 2
  maxUnavailable: 1
  # Which namespaces' pods may ask for the sidecar. Pods elsewhere start without it. Default: all.
  namespaceSelector: {}
  # With neither of these, Helm makes a certificate that lasts ten years, and keeps it across upgrades.
  tls:
    # Have cert-manager issue and renew it. Use this where the chart is rendered without a cluster, as in Argo CD.
    certManager: false
    # Or your own Secret, with tls.crt and tls.key for NAME-injector.NAMESPACE.svc, and its CA in PEM form.
    secretName: ""
    caBundle: ""
  resources:
    requests: {cpu: 10m, memory: 64Mi}
    limits: {memory: 128Mi}

  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []

networkPolicy:
  enabled: true
  # Peers, as in a NetworkPolicy's from. An empty list lets anyone in.
  clients: []
  monitors: []
  # Who may call the injector: your API servers' addresses, as ipBlock peers.
  apiServers: []
  # The gateway's egress rules, to which DNS is added. An empty list leaves egress open.
  egress: []

monitoring:
  # These three need the Prometheus Operator.
  serviceMonitor: false
  sidecarPodMonitor: false
  alerts: false
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false
  # Labels that your Prometheus selects by.
  labels: {}
