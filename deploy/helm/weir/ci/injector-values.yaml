# Only the sidecar's injector, with a certificate from cert-manager.
image: {repository: registry.example/weir, tag: 0.1.0}
gateway: {enabled: false}
injector:
  enabled: true
  tls: {certManager: true}
monitoring: {sidecarPodMonitor: true, alerts: true}
