"""What a load request holds."""

from __future__ import annotations

import base64
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Unsupported(Exception):
    """Raise this for a network or a batch that the library has no way to be handed."""


@dataclass(frozen=True)
class Layer:
    """Computes activation(x @ weights.T + biases). Only leaky_relu and elu use alpha."""

    weights: NDArray[Any]
    biases: NDArray[Any]
    activation: str
    alpha: float


@dataclass(frozen=True)
class Model:
    """A network, which may be invalid. Only the fields of its form are set."""

    form: str
    layers: list[Layer] = field(default_factory=list)
    """For layers and mlp."""
    graph: dict[str, Any] = field(default_factory=dict)
    """For graph: "inputs", "outputs", "vertices" and "edges", as in the protocol."""
    onnx: bytes = b""
    """For onnx: the file, whose tensors have the names `input` and `output`."""
    input: str = ""
    output: str = ""


def read_model(request: dict[str, Any], precision: str) -> Model:
    form = request["form"]
    if form == "onnx":
        file = base64.b64decode(request["onnx"])
        return Model(form, onnx=file, input=request["input"]["name"], output=request["output"]["name"])
    network = request["network"]
    if form == "graph":
        for part in network["vertices"] + network["edges"]:
            for key in part.keys() & {"weight", "bias", "alpha"}:
                part[key] = float(part[key])  # it may be "NaN" or "Infinity"
        return Model(form, graph=network)
    return Model(form, layers=[read_layer(layer, precision) for layer in network["layers"]])


def read_layer(layer: dict[str, Any], precision: str) -> Layer:
    weights, biases = matrix(layer["weights"], precision), matrix([layer["biases"]], precision)[0]
    return Layer(weights, biases, layer["activation"], float(layer.get("alpha", 0)))


def matrix(rows: list[list[Any]], precision: str) -> NDArray[Any]:
    import numpy as np  # only here, since a library of graphs may be installed without it

    widths = set(map(len, rows))
    if len(widths) > 1:
        raise Unsupported("a tensor cannot hold rows of different lengths")
    return np.array(rows, precision).reshape(len(rows), max(widths, default=0))
