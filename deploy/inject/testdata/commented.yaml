# The orders service. Zürich runs it.
---
apiVersion: v1
kind: Service
metadata: {name: orders}
spec:
    ports:   [ {port: 0x50} ]   # odd, and stays so
---
apiVersion: apps/v1
kind: Deployment
metadata:
    name: 'orders'
spec:
    selector:
        matchLabels: &labels {app: orders}
    template:
        metadata:
            labels: *labels
            annotations:
                weir/secrets: kafka-ca, kafka-client
                weir/env-secrets: kafka-login

        spec:
            initContainers:
                # Runs first.
                -   name: migrate
                    image: registry.example/migrate:3
            # The application, and its helper.
            containers:
                -   name: app
                    image: "registry.example/orders:1"
                    env:
                        -   name: BROKERS   # read at start
                            value: 'kafka:9092'   # production
                -   name: mirror
                    image: registry.example/mirror:2
                    env:
                        -   name: BROKERS
                            valueFrom:
                                configMapKeyRef: {name: kafka, key: brokers}
                        -   {name: DEBUG, value: "no"}
                    args:
                        - |
                            # not a comment
                            exec mirror
...
