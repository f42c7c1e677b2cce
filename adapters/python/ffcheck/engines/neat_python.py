"""neat-python, 0.92 to 2.0.0. It takes lists, so this harness needs no NumPy."""

from __future__ import annotations

import inspect
import math
from collections import defaultdict
from collections.abc import Callable
from importlib import metadata
from itertools import count
from types import SimpleNamespace
from typing import Any

import neat
from neat.activations import ActivationFunctionSet, InvalidActivationFunction
from neat.aggregations import AggregationFunctionSet
from neat.genes import DefaultConnectionGene, DefaultNodeGene

from ffcheck import Model, Unsupported
from ffcheck._protocol import Harness, Loaded, Message


def sigmoid(x: float) -> float:
    return math.exp(min(x, 0)) / (1 + math.exp(-abs(x)))


# The library's own are scaled and clamped, but for identity and relu.
STANDARD: dict[str, Callable[[float, float], float]] = {
    "leaky_relu": lambda x, alpha: x if x > 0 else alpha * x,
    "step": lambda x, _: float(x > 0),
    "sigmoid": lambda x, _: sigmoid(x),
    "tanh": lambda x, _: math.tanh(x),
    "softplus": lambda x, _: max(x, 0) + math.log1p(math.exp(-abs(x))),
    "elu": lambda x, alpha: x if x > 0 else alpha * math.expm1(x),
    "gelu": lambda x, _: x * math.erfc(-x / math.sqrt(2)) / 2,
    "silu": lambda x, _: x * sigmoid(x),
    "sin": lambda x, _: math.sin(x),
    "gaussian": lambda x, _: math.exp(-x * x),
}

# Connection genes need an innovation number from 1.0.0 on.
NUMBERED = "innovation" in inspect.signature(DefaultConnectionGene).parameters


def register(activations: Any, vertex: dict[str, Any]) -> str:
    """Returns the name under which the library has the vertex's activation."""
    name: str = vertex["activation"]
    if name not in STANDARD:
        return name
    function, alpha = STANDARD[name], vertex.get("alpha", 0.0)
    name = f"{name}({alpha!r})"
    activations.add(name, lambda x: function(x, alpha))
    return name


def load(model: Model, request: Message) -> Loaded:
    graph = model.graph
    # By the library's convention, inputs count down from -1, and outputs up from 0.
    keys: dict[str, int] = defaultdict(count().__next__)
    keys.update({name: -1 - i for i, name in enumerate(graph["inputs"])})
    config = SimpleNamespace(
        input_keys=[keys[name] for name in graph["inputs"]],
        output_keys=[keys[name] for name in graph["outputs"]],
        activation_defs=ActivationFunctionSet(),
        aggregation_function_defs=AggregationFunctionSet(),
    )
    genome = neat.DefaultGenome(request["id"])
    neurons = [vertex for vertex in graph["vertices"] if "activation" in vertex]
    for vertex in neurons:
        node = DefaultNodeGene(keys[vertex["id"]])
        node.bias, node.response, node.aggregation = vertex["bias"], 1.0, "sum"
        node.activation = register(config.activation_defs, vertex)
        genome.nodes[node.key] = node
    for i, edge in enumerate(graph["edges"]):
        key = keys[edge["from"]], keys[edge["to"]]
        gene = DefaultConnectionGene(key, i) if NUMBERED else DefaultConnectionGene(key)
        gene.weight, gene.enabled = edge["weight"], True
        genome.connections[key] = gene
    if (len(genome.nodes), len(genome.connections)) != (len(neurons), len(graph["edges"])):
        raise Unsupported("a genome cannot hold the same gene twice")
    network = neat.nn.FeedForwardNetwork.create(genome, SimpleNamespace(genome_config=config))
    return Loaded(list, lambda rows: [network.activate(row) for row in rows], lambda outputs, _: list(outputs))


def version() -> str:
    try:
        return metadata.version("neat-python")
    except metadata.PackageNotFoundError:  # a source tree on PYTHONPATH
        return str(getattr(neat, "__version__", ""))


def main(precision: str) -> None:
    hello = {
        "name": "neat-python",
        "version": version(),
        "forms": ["graph"],
        "precision": precision,
        "activations": ["identity", "relu", *STANDARD],
        "threads": 1,
    }
    Harness(hello, load, lambda error: type(error) in (RuntimeError, AssertionError, InvalidActivationFunction)).serve()
