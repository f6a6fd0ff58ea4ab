"""Sends what Confluent's serializers make of a datum, and its damaged twins. See serializers_test.go."""

import json
import sys
from base64 import b64decode, b64encode
from functools import partial
from typing import Any

from confluent_kafka import KafkaError, Message, Producer
from confluent_kafka.schema_registry import SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, json_format, message_factory  # type: ignore[import-untyped]

from serving import Json


def serialize(job: Json, context: SerializationContext) -> bytes:
    registry = SchemaRegistryClient({"url": job["registry"]})
    config: Json = {"subject.name.strategy.type": "TOPIC"}
    if job["header_id"]:
        config["schema.id.serializer"] = header_schema_id_serializer
    latest = config | {"auto.register.schemas": False, "use.latest.version": True}
    datum = job["datum"]
    serializer: Any
    match job["format"]:
        case "AVRO":
            serializer = AvroSerializer(registry, conf=latest)
        case "JSON":
            serializer = JSONSerializer(None, registry, conf=latest)
        case _:
            files = descriptor_pb2.FileDescriptorSet.FromString(b64decode(job["descriptors"])).file
            order = message_factory.GetMessages(files)["shop.Order"]
            serializer, datum = ProtobufSerializer(order, registry, config), json_format.ParseDict(datum, order())
    return bytes(serializer(datum, context))


def run(job: Json) -> list[Json]:
    headers: list[tuple[str, str | bytes | None]] = []
    good = serialize(job, SerializationContext(job["topic"], MessageField.VALUE, headers))
    twins = [good.replace(b64decode(damage["from"]), b64decode(damage["to"])) for damage in job["damage"]]
    producer = Producer({"bootstrap.servers": job["bootstrap"], "client.id": job["client_id"]})
    results: list[Json] = []

    def report(value: bytes, error: KafkaError | None, _: Message) -> None:
        results.append({"value": b64encode(value).decode(), "error": str(error or "")})

    for value in [good, *twins]:
        producer.produce(job["topic"], value, headers=headers, on_delivery=partial(report, value))
        producer.flush()
    return results


json.dump([run(job) for job in json.load(sys.stdin)], sys.stdout)
