# A gateway behind a load balancer, with TLS on one port, and the injector beside it.
image:
  repository: registry.example/weir
  tag: 0.1.0
  pullSecrets: [registry-login]

gateway:
  config:
    listen:
      address: 0.0.0.0:9093
      advertise: gateway.example
      routing: sni
      tls:
        cert_file: /etc/weir-secrets/gateway-tls/tls.crt
        key_file: /etc/weir-secrets/gateway-tls/tls.key
    upstream:
      bootstrap: [kafka.example:9093]
      tls: {}
    registry:
      url: https://registry.example
      username: weir
      password: ${env:REGISTRY_PASSWORD}
      cache_dir: /var/lib/weir
    topics:
      - match: "orders.*"
        on_violation: reject
      - match: legacy.clicks
        value: {framing: none, file: clicks.schema.json}
  files:
    clicks.schema.json: |
      {"type": "object", "required": ["url"]}
  secrets: [gateway-tls]
  envSecrets: [registry-password]
  extraVolumes:
    - name: cache
      emptyDir: {sizeLimit: 1Gi}
  extraVolumeMounts:
    - {name: cache, mountPath: /var/lib/weir}
  drain: {delaySeconds: 30}
  autoscaling: {enabled: true}
  service:
    type: LoadBalancer
    loadBalancerSourceRanges: [10.0.0.0/8]
  nodeSelector: {kubernetes.io/os: linux}

injector:
  enabled: true
  namespaceSelector:
    matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}

networkPolicy:
  clients:
    - ipBlock: {cidr: 10.0.0.0/8}
  monitors:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
  apiServers:
    - ipBlock: {cidr: 10.255.0.0/28}
  egress:
    - ports: [{port: 9093}, {port: 443}]

monitoring:
  serviceMonitor: true
  sidecarPodMonitor: true
  alerts: true
  dashboard: true
  labels: {release: prometheus}
