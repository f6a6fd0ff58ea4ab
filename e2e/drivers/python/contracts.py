"""Serializes each datum twice: obeying its schema's rules, with Confluent's own executors, and ignoring them.

See rules_test.go.
"""

import json
import sys
from base64 import b64decode, b64encode
from copy import deepcopy
from typing import Any

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.schema_registry.rule_registry import RuleOverride, RuleRegistry
from confluent_kafka.schema_registry.rules.cel.cel_executor import CelExecutor
from confluent_kafka.schema_registry.rules.cel.cel_field_executor import CelFieldExecutor
from confluent_kafka.schema_registry.rules.encryption.encrypt_executor import (
    EncryptionExecutor,
    FieldEncryptionExecutor,
)
from confluent_kafka.schema_registry.rules.encryption.localkms.local_driver import LocalKmsDriver
from confluent_kafka.serialization import MessageField, SerializationContext, SerializationError
from google.protobuf import descriptor_pb2, json_format, message_factory  # type: ignore[import-untyped]

from serving import Json

CONFIG: Json = {"subject.name.strategy.type": "TOPIC", "auto.register.schemas": False, "use.latest.version": True}


def executors(obeying: bool) -> Any:
    rules: Any = RuleRegistry()  # type: ignore[no-untyped-call]
    kinds: list[Any] = [CelExecutor, CelFieldExecutor, EncryptionExecutor, FieldEncryptionExecutor]
    for kind in kinds:
        executor = kind()
        # The data keys stay in memory, since the test's registry stores none.
        executor.configure({"url": "mock://"}, {"secret": "for tests only"})
        executor.configure = lambda *_: None
        rules.register_executor(executor)
        rules.register_override(RuleOverride(executor.type(), None, None, not obeying))
    return rules


def serialize(job: Json, obeying: bool) -> list[str | None]:
    """Gives None for a datum that a rule refuses."""
    registry, rules = SchemaRegistryClient({"url": job["registry"]}), executors(obeying)
    data = deepcopy(job["data"])
    serializer: Any
    match job["format"]:
        case "AVRO":
            serializer = AvroSerializer(registry, conf=CONFIG, rule_registry=rules)
        case "JSON":
            serializer = JSONSerializer(None, registry, conf=CONFIG, rule_registry=rules)
        case _:
            file = descriptor_pb2.FileDescriptorProto.FromString(b64decode(job["schema"]))
            person = message_factory.GetMessages([file])["hr.Person"]
            serializer = ProtobufSerializer(person, registry, CONFIG, rule_registry=rules)
            data = [json_format.ParseDict(datum, person()) for datum in data]
    values: list[str | None] = []
    for datum in data:
        try:
            values.append(b64encode(serializer(datum, SerializationContext(job["topic"], MessageField.VALUE))).decode())
        except SerializationError as error:
            print(job["topic"], error, error.__cause__, file=sys.stderr)
            values.append(None)
    return values


LocalKmsDriver.register()
jobs = json.load(sys.stdin)
json.dump([{"obeying": serialize(job, True), "ignoring": serialize(job, False)} for job in jobs], sys.stdout)
