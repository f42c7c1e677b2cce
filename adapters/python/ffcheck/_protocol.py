"""The evaluator protocol: requests in, replies out."""

from __future__ import annotations

import json
import os
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter_ns
from typing import Any

from ffcheck._model import Model, Unsupported, read_model

Message = dict[str, Any]


class Misuse(Exception):
    """A mistake in the harness, which must never pass for a rejection by the library."""


@dataclass(frozen=True)
class Loaded:
    """A network, from the rows of a request to those of its reply. Only `run` is timed."""

    read: Callable[[list[list[float]]], Any]
    run: Callable[[Any], Any]
    write: Callable[[Any, int], list[list[float]]]
    """Also gets the number of rows that were sent."""
    vjp: Callable[[list[list[float]], list[list[float]]], Message] | None = None
    """From inputs and cotangents to the whole reply."""


class Harness:
    """Has a method for each op. `load` gets the model, and the request that it came in."""

    def __init__(
        self, hello: Message, load: Callable[[Model, Message], Loaded], is_rejection: Callable[[Exception], bool]
    ) -> None:
        self.hello, self.load, self.is_rejection = hello, load, is_rejection
        self.networks: dict[int, Loaded] = {}

    def serve(self) -> None:
        """Answers requests until the input ends."""
        with os.fdopen(os.dup(1), "w") as replies:
            os.dup2(2, 1)  # what the library prints cannot be taken for a reply
            sys.stdout = sys.stderr  # nor be lost in a buffer when it crashes
            for line in sys.stdin.buffer:
                request = json.loads(line)
                print(json.dumps({"seq": request["seq"], **self.answer(request)}), file=replies, flush=True)

    def answer(self, request: Message) -> Message:
        op: Callable[[Message], Message] = getattr(self, "on_" + request["op"], self.unknown)
        try:
            return op(request)
        except Unsupported as error:
            return {"error": {"kind": "unsupported", "message": str(error)}}
        except Exception as error:  # noqa: BLE001 - any error is a verdict on the case
            rejected = not isinstance(error, Misuse) and self.is_rejection(error)
            if not rejected:
                traceback.print_exc()
            message = "".join(traceback.format_exception_only(type(error), error)).strip()
            return {"error": {"kind": "invalid" if rejected else "failed", "message": message}}

    def unknown(self, request: Message) -> Message:
        raise Unsupported(f"unknown op {request['op']}")

    def on_hello(self, _: Message) -> Message:
        return {"protocol": 1, "timing": True, **self.hello}

    def on_load(self, request: Message) -> Message:
        model = read_model(request, self.hello["precision"], self.hello.get("tensors", False))
        start = perf_counter_ns()
        self.networks[request["id"]] = self.load(model, request)
        return {"nanoseconds": perf_counter_ns() - start}

    def on_eval(self, request: Message) -> Message:
        network, rows = self.networks[request["id"]], request["inputs"]
        return {"outputs": network.write(network.run(network.read(rows)), len(rows))}

    def on_vjp(self, request: Message) -> Message:
        vjp = self.networks[request["id"]].vjp
        if vjp is None:
            return self.unknown(request)
        return vjp(request["inputs"], request["cotangents"])

    def on_time(self, request: Message) -> Message:
        network = self.networks[request["id"]]
        batches, run = list(map(network.read, request["batches"])), network.run
        # The calls that are judged get arrays of their own, since the library may overwrite its inputs.
        reused = list(map(network.read, request["batches"])) if request["repeat"] > 1 else []
        start = perf_counter_ns()
        for _ in range(request["repeat"] - 1):
            for batch in reused:
                run(batch)
        elapsed, outputs = perf_counter_ns() - start, []
        for batch, rows in zip(batches, request["batches"]):
            start = perf_counter_ns()
            result = run(batch)
            elapsed += perf_counter_ns() - start
            outputs.append(network.write(result, len(rows)))  # at once: the library may reuse its buffer
        return {"nanoseconds": elapsed, "outputs": outputs}

    def on_close(self, request: Message) -> Message:
        del self.networks[request["id"]]
        return {}
