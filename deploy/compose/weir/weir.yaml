listen:
  # For clients on the host.
  - {address: "0.0.0.0:19092", advertise: 127.0.0.1}
  # For other services in compose.yaml, at weir:29092.
  - {address: "0.0.0.0:29092", advertise: weir}
upstream: {bootstrap: "kafka:9092"}
registry: {url: "http://registry:8081"}
admin: {address: "0.0.0.0:19080"}
topics:
  - match: "orders*"
    on_violation: reject
