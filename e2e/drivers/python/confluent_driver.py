"""Drives Confluent's Python client, which is librdkafka, and its Avro serializer."""

import json
from base64 import b64decode
from datetime import datetime
from functools import partial
from uuid import UUID

import confluent_kafka
from confluent_kafka import KafkaError, KafkaException, Message
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from serving import Json, consumed, describe, serve

PATIENCE = 120


def configure(settings: Json, config: Json) -> Json:
    config |= {"bootstrap.servers": settings["bootstrap"], "client.id": settings["client_id"]}
    if tls := settings.get("tls"):
        config |= {"security.protocol": "SSL", "ssl.ca.location": tls["authority"]}
        if identity := tls.get("identity"):
            config |= {"ssl.certificate.location": identity, "ssl.key.location": identity}
    if sasl := settings.get("sasl"):
        config |= {
            "security.protocol": "SASL_SSL" if tls else "SASL_PLAINTEXT",
            "sasl.mechanism": sasl["mechanism"],
            "sasl.username": sasl["user"],
            "sasl.password": sasl["password"],
        }
    return {**config, **settings.get("properties", {})}


def registry(settings: Json) -> SchemaRegistryClient:
    return SchemaRegistryClient({"url": settings["avro"]["registry"]})


class Producer:
    def __init__(self, settings: Json) -> None:
        self.refusal: KafkaError | None = None
        config: Json = {
            "acks": 0 if settings["no_acks"] else -1,
            "enable.idempotence": settings["idempotent"],
            "compression.codec": settings.get("codec", "none"),
            "linger.ms": 100,
            "batch.num.messages": 3 if settings["pipelined"] else 10_000,
            "error_cb": self.note_refusal,
        }
        if "transactional_id" in settings:
            config["transactional.id"] = settings["transactional_id"]
        self.client = confluent_kafka.Producer(configure(settings, config))
        self.serializer = AvroSerializer(registry(settings), settings["avro"]["schema"]) if "avro" in settings else None
        if "transactional_id" in settings:
            self.client.init_transactions(PATIENCE)

    def note_refusal(self, error: KafkaError) -> None:
        """librdkafka tells of a wrong password only here, and keeps trying."""
        if error.code() == KafkaError._AUTHENTICATION:
            self.refusal = error

    def value(self, topic: str, record: Json) -> bytes | None:
        if self.serializer and "datum" in record:
            context = SerializationContext(topic, MessageField.VALUE)
            serialized: bytes | None = self.serializer(json.loads(record["datum"]), context)
            return serialized
        return b64decode(record["value"])

    def send(self, topic: str, records: list[Json]) -> list[Json]:
        results: list[Json] = [{"error": "no delivery report"} for _ in records]

        def report(index: int, error: KafkaError | None, message: Message) -> None:
            offset = message.offset()
            results[index] = {"error": str(error)} if error else {"offset": -1 if offset is None else offset}

        for index, record in enumerate(records):
            value = self.value(topic, record)
            try:
                self.client.produce(topic, value, record["key"], record["partition"], partial(report, index))
            except KafkaException as error:
                results[index] = {"error": describe(error)}
        while self.client.flush(0.2):
            if self.refusal:
                self.client.purge()
                raise KafkaException(self.refusal)
        return results

    def begin(self) -> None:
        self.client.begin_transaction()

    def commit(self) -> None:
        self.client.commit_transaction(PATIENCE)

    def abort(self) -> None:
        self.client.abort_transaction(PATIENCE)

    def close(self) -> None:
        self.client.close()


def plain(logical: datetime | UUID) -> int | str:
    """Undoes what the deserializer makes of logical types."""
    return round(logical.timestamp() * 1000) if isinstance(logical, datetime) else str(logical)


def consume(settings: Json, topic: str, count: int) -> list[Json]:
    config = {"group.id": settings["group"], "group.protocol": settings["group_type"], "auto.offset.reset": "earliest"}
    consumer = confluent_kafka.Consumer(configure(settings, config))
    deserializer = AvroDeserializer(registry(settings)) if "avro" in settings else None
    records: list[Json] = []
    try:
        consumer.subscribe([topic])
        while len(records) < count:
            if (message := consumer.poll(1)) is None:
                continue
            if message.error():
                raise KafkaException(message.error())
            records.append(consumed(message.partition(), message.key(), message.value()))
            if deserializer:
                datum = deserializer(message.value(), SerializationContext(topic, MessageField.VALUE))
                records[-1]["datum"] = json.dumps(datum, default=plain)
    finally:
        consumer.close()  # commits
    return records


serve(f"{confluent_kafka.__version__}, librdkafka {confluent_kafka.libversion()[0]}", Producer, consume)
