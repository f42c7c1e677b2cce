"""An ffcheck harness: it translates between ffcheck and your library, and does nothing else.

Run it with:  ffcheck check -- python3 harness.py
"""

from __future__ import annotations

import base64
import copy
import itertools
import json
import math
import operator
import os
import sys
import time
import traceback
from typing import Any

# ======== YOUR LIBRARY: BEGIN ========
# Replace this demo evaluator, keeping HELLO, REJECTIONS, load, encode and evaluate. Its checks go with it:
# pass invalid networks on as they are, or ffcheck will test your checks in place of the library's.
# Raise NotImplementedError for a network that the library has no way to be handed.
# If the library has no gradients, leave out vjp, and "gradients" in HELLO.


def sigmoid(x: float) -> float:
    return math.exp(min(x, 0.0)) / (1 + math.exp(-abs(x)))


ACTIVATIONS: dict[str, Any] = {
    "identity": lambda x, _: x,
    "relu": lambda x, _: max(x, 0.0),
    "leaky_relu": lambda x, alpha: x if x > 0 else alpha * x,
    "step": lambda x, _: float(x > 0),
    "sigmoid": lambda x, _: sigmoid(x),
    "tanh": lambda x, _: math.tanh(x),
    "softplus": lambda x, _: max(x, 0.0) + math.log1p(math.exp(-abs(x))),
    "elu": lambda x, alpha: x if x > 0 else alpha * math.expm1(x),
    "gelu": lambda x, _: x * (math.erfc(-x / math.sqrt(2)) / 2),
    "silu": lambda x, _: x * sigmoid(x),
    "sin": lambda x, _: math.sin(x) if math.isfinite(x) else math.nan,
    "gaussian": lambda x, _: math.exp(-x * x),
}

# The slope of each, at the sum x whose value is y.
SLOPES: dict[str, Any] = {
    "identity": lambda x, y, _: 1.0,
    "relu": lambda x, y, _: float(x > 0),
    "leaky_relu": lambda x, y, alpha: 1.0 if x > 0 else alpha,
    "step": lambda x, y, _: 0.0,
    "sigmoid": lambda x, y, _: y * (1 - y),
    "tanh": lambda x, y, _: 1 - y * y,
    "softplus": lambda x, y, _: sigmoid(x),
    "elu": lambda x, y, alpha: 1.0 if x > 0 else alpha * math.exp(x),
    "gelu": lambda x, y, _: math.erfc(-x / math.sqrt(2)) / 2 + x * math.exp(-x * x / 2) / math.sqrt(math.tau),
    "silu": lambda x, y, _: sigmoid(x) + y * sigmoid(-x),
    "sin": lambda x, y, _: math.cos(x) if math.isfinite(x) else math.nan,
    "gaussian": lambda x, y, _: -2 * (x * y),
}

# What the library can do. ffcheck sends nothing else.
HELLO = {
    "name": "python-demo",
    "version": "1",
    "forms": ["graph", "layers"],  # one or more of graph, layers, mlp, onnx
    "precision": "float64",  # or float32
    "activations": list(ACTIVATIONS),
    "gradients": ["theta", "inputs"],  # what vjp returns
    "limits": {},  # such as {"width": 64, "depth": 4}
    "threads": 1,
}


class InvalidError(Exception):
    """The demo's way to reject a network or an input."""


# The exceptions that the library raises on purpose. Any other is an accident.
REJECTIONS = (InvalidError,)


# A model lists theta as pairs of slots: a neuron's, and that of the value that the parameter multiplies.
BIAS = -1


def require(condition: object, message: str) -> None:
    if not condition:
        raise InvalidError(message)


def neuron(sources: Any, weights: list[float], bias: float, owner: Any) -> Any:
    activation, alpha = owner.get("activation"), owner.get("alpha", 0.0)
    require(activation in ACTIVATIONS, "unknown activation")
    require(all(map(math.isfinite, [*weights, bias, alpha])), "a number is not finite")
    return sources, weights, bias, activation, alpha


def load_graph(graph: Any) -> Any:
    inputs, outputs, vertices = graph["inputs"], graph["outputs"], graph["vertices"]
    incoming: dict[str, dict[str, float]] = {vertex["id"]: {} for vertex in vertices}
    labels = {*inputs, *outputs}
    require(inputs and outputs, "no inputs or no outputs")
    require(len(incoming) == len(vertices), "a vertex is listed twice")
    require(len(labels) == len(inputs) + len(outputs), "a vertex is labelled twice")
    require(labels <= incoming.keys(), "a label names no vertex")
    for edge in graph["edges"]:
        require(edge["to"] in incoming, "an edge ends at no vertex")
        require(edge["from"] not in incoming[edge["to"]], "an edge is listed twice")
        incoming[edge["to"]][edge["from"]] = edge["weight"]
    slots = {name: i for i, name in enumerate(inputs)}
    seen: set[str] = set()
    neurons = []
    for vertex in vertices:
        name, edges = vertex["id"], incoming[vertex["id"]]
        require(edges.keys() <= seen, "a cycle, a wrong order, or an edge from no vertex")
        seen.add(name)
        if name in slots:
            require(not edges and "bias" not in vertex, "an input has edges or parameters")
        else:
            sources = [slots[source] for source in edges]
            neurons.append(neuron(sources, list(edges.values()), vertex.get("bias", 0.0), vertex))
            slots[name] = len(slots)
    theta = [(slots[edge["to"]], slots[edge["from"]]) for edge in graph["edges"]]
    theta += [(slot, BIAS) for slot in range(len(inputs), len(slots))]
    return len(inputs), neurons, [slots[name] for name in outputs], theta


def load_layers(layers: Any) -> Any:
    require(layers and layers[0]["weights"] and layers[0]["weights"][0], "no layers or no inputs")
    width = len(layers[0]["weights"][0])
    sources, neurons = list(range(width)), []
    theta: list[tuple[int, int]] = []
    for layer in layers:
        rows, biases = layer["weights"], layer["biases"]
        require(rows and len(rows) == len(biases), "a layer is empty, or its biases do not fit")
        for i, row in enumerate(rows):
            require(len(row) == len(sources), "a row of weights has the wrong length")
            neurons.append(neuron(sources, row, biases[i], layer))
        slots = [sources[-1] + 1 + i for i in range(len(rows))]
        theta += [*itertools.product(slots, sources), *itertools.product(slots, [BIAS])]
        sources = slots
    return width, neurons, sources, theta


def forward(model: Any, row: list[float]) -> tuple[list[float], list[float]]:
    """Return the sum and the value in each slot: first the inputs, then the neurons."""
    width, neurons, _, _ = model
    require(len(row) == width, "a row of inputs has the wrong length")
    sums, values = list(row), list(row)
    gathered, read = None, []
    for sources, weights, bias, activation, alpha in neurons:
        if sources is not gathered:  # a layer's neurons share theirs
            gathered, read = sources, [values[source] for source in sources]
        sums.append(sum(map(operator.mul, weights, read), bias))
        values.append(ACTIVATIONS[activation](sums[-1], alpha))
    return sums, values


def load(form: str, network: Any) -> Any:
    """Return the library's model of a network, which may be invalid.

    An mlp comes as layers. Their weights have a row for each neuron, so the shape is (outputs, inputs).
    For onnx, the network is {"onnx": bytes, "input": {"name": "x", "shape": [-1, 3]}, "output": {"name": "y"}}.
    """
    return load_graph(network) if form == "graph" else load_layers(network["layers"])


def encode(model: Any, rows: list[list[float]]) -> Any:
    """Return what evaluate takes, such as an array. A benchmark leaves this step off the clock."""
    return rows


def evaluate(model: Any, rows: Any) -> Any:
    """Return a row of outputs for each row of inputs, as lists or arrays."""
    _, _, outputs, _ = model
    results = []
    for row in rows:
        _, values = forward(model, row)
        results.append([values[i] for i in outputs])
    return results


def vjp(model: Any, rows: list[list[float]], cotangents: list[list[float]]) -> tuple[Any, Any]:
    """Return the gradients of the sum of cotangent times output: by theta, flat, and by the inputs, as rows.

    For layers, theta has each layer's weights row by row, then its biases. For a graph: all weights, then all biases.
    One that HELLO does not declare may be [].
    """
    width, neurons, outputs, theta = model
    all_deltas, all_values = [], []
    for row, cotangent in zip(rows, cotangents):
        sums, values = forward(model, row)
        deltas = [0.0] * len(values)
        for slot, c in zip(outputs, cotangent):
            deltas[slot] = c
        for slot in reversed(range(width, len(values))):
            sources, weights, _, activation, alpha = neurons[slot - width]
            deltas[slot] = delta = deltas[slot] * SLOPES[activation](sums[slot], values[slot], alpha)
            if delta:
                for source, weight in zip(sources, weights):
                    deltas[source] += weight * delta
        all_deltas.append(deltas)
        all_values.append([*values, 1.0])  # in the slot BIAS
    heads, tails = list(zip(*all_deltas)), list(zip(*all_values))
    by_theta = [sum(map(operator.mul, heads[head], tails[tail])) for head, tail in theta]
    return by_theta, [deltas[:width] for deltas in all_deltas]


# ======== YOUR LIBRARY: END ========


def read_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """Turn "NaN", "Infinity" and "-Infinity" into the floats that they stand for, and base64 into bytes."""
    for key in fields.keys() & {"weight", "bias", "alpha"}:
        fields[key] = float(fields[key])
    if "onnx" in fields:
        fields["onnx"] = base64.b64decode(fields["onnx"])
    if "weights" in fields:
        fields["weights"] = [list(map(float, row)) for row in fields["weights"]]
        fields["biases"] = list(map(float, fields["biases"]))
    return fields


def as_lists(rows: Any) -> list[list[float]]:
    try:
        return [list(map(float, row)) for row in rows]
    except TypeError as error:
        raise TypeError(f"evaluate must return rows of numbers, as [[y]] for one output: {error}") from None


def answer(request: Any, models: dict[int, Any]) -> dict[str, Any]:
    op, model = request["op"], models.get(request.get("id"))
    encoded = globals().get("encode", lambda _, rows: rows)  # it may be left out
    if op == "hello":
        return {"protocol": 1, "timing": True, **HELLO}
    if op == "load":
        start = time.perf_counter_ns()
        models[request["id"]] = load(request["form"], request.get("network", request))
        return {"nanoseconds": time.perf_counter_ns() - start}
    if op == "eval":
        return {"outputs": as_lists(evaluate(model, encoded(model, request["inputs"])))}
    if op == "vjp":
        start = time.perf_counter_ns()
        theta, inputs = vjp(model, request["inputs"], request["cotangents"])
        elapsed = time.perf_counter_ns() - start
        return {"nanoseconds": elapsed, "theta": list(map(float, theta)), "inputs": as_lists(inputs)}
    if op == "time":
        repeated = request["batches"] if request["repeat"] > 1 else []
        batches = [encoded(model, copy.deepcopy(rows)) for rows in repeated]
        start = time.perf_counter_ns()
        for _ in range(request["repeat"] - 1):
            for batch in batches:
                evaluate(model, batch)
        elapsed, outputs = time.perf_counter_ns() - start, []
        # The last round is judged. Its inputs are fresh, and its outputs copied before a buffer can be reused.
        for rows in request["batches"]:
            batch = encoded(model, rows)
            start = time.perf_counter_ns()
            rows = evaluate(model, batch)
            elapsed += time.perf_counter_ns() - start
            outputs.append(as_lists(rows))
        return {"nanoseconds": elapsed, "outputs": outputs}
    if op == "close":
        del models[request["id"]]
        return {}
    raise NotImplementedError(f"unknown op {op}")


def main() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what the library prints cannot be taken for a reply
    models: dict[int, Any] = {}
    for line in sys.stdin.buffer:
        request = json.loads(line, object_hook=read_fields)
        try:
            reply = answer(request, models)
        except NotImplementedError as error:
            reply = {"error": {"kind": "unsupported", "message": str(error)}}
        except REJECTIONS as error:
            reply = {"error": {"kind": "invalid", "message": str(error)}}
        except Exception as error:  # noqa: BLE001
            traceback.print_exc()
            reply = {"error": {"kind": "failed", "message": repr(error)}}
        print(json.dumps({"seq": request["seq"], **reply}), file=replies, flush=True)


if __name__ == "__main__":
    main()
