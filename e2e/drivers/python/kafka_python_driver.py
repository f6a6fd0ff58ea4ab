"""Drives kafka-python, 2 or 3: whichever the interpreter has."""

import logging
from base64 import b64decode

import kafka
from kafka.errors import KafkaError
from kafka.future import Future

from serving import Json, consumed, describe, serve

PATIENCE = 120


def configure(settings: Json) -> Json:
    config = {"bootstrap_servers": settings["bootstrap"], "client_id": settings["client_id"]}
    if "api_version_auto_timeout_ms" in kafka.KafkaProducer.DEFAULT_CONFIG:
        config["api_version_auto_timeout_ms"] = 10_000  # two seconds run out on a busy machine
    if release := settings.get("release"):
        config["api_version"] = tuple(int(part) for part in release.split("."))
    if tls := settings.get("tls"):
        config |= {"security_protocol": "SSL", "ssl_cafile": tls["authority"]}
        if identity := tls.get("identity"):
            config |= {"ssl_certfile": identity, "ssl_keyfile": identity}
    if sasl := settings.get("sasl"):
        config |= {
            "security_protocol": "SASL_SSL" if tls else "SASL_PLAINTEXT",
            "sasl_mechanism": sasl["mechanism"],
            "sasl_plain_username": sasl["user"],
            "sasl_plain_password": sasl["password"],
        }
    return config


class Producer:
    def __init__(self, settings: Json) -> None:
        config = configure(settings) | {
            "acks": 0 if settings["no_acks"] else "all",
            "compression_type": settings.get("codec"),
            "linger_ms": 10_000,  # a flush ends it
            "batch_size": 1024 if settings["pipelined"] else 65_536,
        }
        if "enable_idempotence" in kafka.KafkaProducer.DEFAULT_CONFIG:
            config["enable_idempotence"] = settings["idempotent"]
            config["transactional_id"] = settings.get("transactional_id")
        else:
            config["retries"] = 1000  # kafka-python 2 makes none by default, not even when a leader moves
        self.client = kafka.KafkaProducer(**config)
        if "transactional_id" in settings:
            self.client.init_transactions()

    def hand_over(self, topic: str, record: Json) -> Future:
        try:
            key, value = record["key"].encode(), b64decode(record["value"])
            return self.client.send(topic, value=value, key=key, partition=record["partition"])
        except KafkaError as error:
            return Future().failure(error)

    def send(self, topic: str, records: list[Json]) -> list[Json]:
        futures = [self.hand_over(topic, record) for record in records]
        self.client.flush(PATIENCE)
        return [result(future) for future in futures]

    def begin(self) -> None:
        self.client.begin_transaction()

    def commit(self) -> None:
        self.client.commit_transaction()

    def abort(self) -> None:
        self.client.abort_transaction()

    def close(self) -> None:
        self.client.close(PATIENCE)


def result(future: Future) -> Json:
    if future.failed():
        return {"error": describe(future.exception)}
    try:
        offset = future.get(PATIENCE).offset
    except KafkaError as error:
        return {"error": describe(error)}
    return {"offset": -1 if offset is None else offset}


def is_marker(key: bytes | None) -> bool:
    """kafka-python 2 shows control records to its application."""
    return kafka.__version__.startswith("2.") and key is not None and len(key) == 4 and key.startswith(b"\0\0\0")


def consume(settings: Json, topic: str, count: int) -> list[Json]:
    config = configure(settings) | {"group_id": settings["group"], "auto_offset_reset": "earliest"}
    if "isolation_level" in kafka.KafkaConsumer.DEFAULT_CONFIG:
        config["isolation_level"] = "read_committed"
    consumer = kafka.KafkaConsumer(topic, **config)
    records: list[Json] = []
    try:
        while len(records) < count:
            for messages in consumer.poll(1000).values():
                records += [consumed(m.partition, m.key, m.value) for m in messages if not is_marker(m.key)]
        consumer.commit()
    finally:
        consumer.close()
    return records


logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(name)s %(message)s")
serve(kafka.__version__, Producer, consume)
