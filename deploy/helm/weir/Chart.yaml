apiVersion: v2
name: weir
description: A Kafka proxy that holds every record to its topic's contract, as a gateway or an injected sidecar
type: application
version: 0.1.0
# For a webhook's match conditions, and the sleep of a preStop hook.
kubeVersion: ">=1.30.0-0"
keywords: [kafka, proxy, schema-registry]
