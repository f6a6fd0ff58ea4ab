"""The driver protocol, as protocol.go and program.go define it."""

import json
import os
import sys
import threading
from base64 import b64encode
from collections.abc import Callable
from typing import Any, Protocol

Json = dict[str, Any]


class Producer(Protocol):
    def begin(self) -> None: ...
    def send(self, topic: str, records: list[Json]) -> list[Json]: ...
    def commit(self) -> None: ...
    def abort(self) -> None: ...
    def close(self) -> None: ...


def describe(error: BaseException) -> str:
    name, text = type(error).__name__, str(error)
    return text if name in text else f"{name}: {text}"


def consumed(partition: int | None, key: bytes | None, value: bytes | None) -> Json:
    return {"partition": partition, "key": (key or b"").decode(), "value": b64encode(value or b"").decode()}


def send(producer: Producer, request: Json) -> Json:
    ending = request.get("ending")
    if ending:
        producer.begin()
    results = producer.send(request["topic"], request["records"])
    commit = ending == "commit" and not any("error" in result for result in results)
    try:
        if commit:
            producer.commit()
        elif ending:
            producer.abort()
    except Exception as error:
        return {"results": results, "end_error": describe(error)}
    return {"results": results, "committed": commit}


def serve(
    version: str,
    open_producer: Callable[[Json], Producer],
    consume: Callable[[Json, str, int], list[Json]],
) -> None:
    producers: dict[int, Producer] = {}
    output = threading.Lock()

    def perform(request: Json) -> Json:
        match request["op"]:
            case "version":
                return {"version": version}
            case "open":
                producers[request["id"]] = open_producer(request["settings"])
            case "send":
                return send(producers[request["producer"]], request)
            case "close":
                producers.pop(request["producer"]).close()
            case "consume":
                return {"records": consume(request["settings"], request["topic"], request["count"])}
            case unknown:
                raise ValueError(f"unknown op {unknown}")
        return {}

    def answer(request: Json) -> None:
        try:
            reply = perform(request)
        except Exception as error:
            reply = {"error": describe(error)}
        with output:
            print(json.dumps({"id": request["id"], **reply}), flush=True)

    for line in sys.stdin:
        threading.Thread(target=answer, args=(json.loads(line),)).start()
    os._exit(0)
