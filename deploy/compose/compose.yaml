# Kafka, a registry and weir, to try things on one machine. The broker has no published port,
# so clients on the host get to it only through weir, at 127.0.0.1:19092.
name: weir

services:
  kafka:
    image: apache/kafka:4.1.1
    environment:
      KAFKA_NODE_ID: 0
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 0@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:9092"]
      interval: 5s
      timeout: 20s
      retries: 20

  registry:
    image: confluentinc/cp-schema-registry:8.1.1
    depends_on:
      kafka: {condition: service_healthy}
    environment:
      SCHEMA_REGISTRY_HOST_NAME: registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: PLAINTEXT://kafka:9092
    ports: ["127.0.0.1:8081:8081"]
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/localhost/8081"]
      interval: 5s
      retries: 30

  weir:
    build: ../..
    pull_policy: build
    command: [serve, --config=/etc/weir/weir.yaml]
    depends_on:
      registry: {condition: service_healthy}
    ports:
      - 127.0.0.1:19080:19080
      # The bootstrap port, and broker 0's.
      - 127.0.0.1:19092-19093:19092-19093
    # The folder, not the file, so that weir sees what an editor saves.
    volumes: ["./weir:/etc/weir:ro"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    mem_limit: 512m
    stop_grace_period: 25s
