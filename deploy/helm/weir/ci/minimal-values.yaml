# A gateway inside the cluster, in front of brokers 0 to 2.
image: {repository: registry.example/weir, tag: 0.1.0}
gateway:
  config:
    listen: {broker_count: 3}
    upstream: {bootstrap: [kafka.example:9092]}
    registry: {url: "http://registry.example:8081"}
