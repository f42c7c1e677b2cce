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
class Quantization:
    """The integer q stands for (q - zero_point) * scale."""

    scale: float
    zero_point: int


@dataclass(frozen=True)
class QuantizedLayer:
    """Has int8 weights with a row for each neuron, int32 biases, and one float32 scale or one for each neuron."""

    weights: NDArray[Any]
    weight_scales: NDArray[Any]
    biases: NDArray[Any]
    activation: str
    input: Quantization
    output: Quantization


@dataclass(frozen=True)
class Tensor:
    """An input or output of an ONNX model. In its shape, -1 is the batch."""

    name: str
    shape: tuple[int, ...]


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
    inputs: list[Tensor] = field(default_factory=list)
    """For onnx, if `tensors` is declared: in place of `input` and `output`."""
    outputs: list[Tensor] = field(default_factory=list)
    head: str = ""
    """One of the declared `heads`, to apply to each row of outputs. An ONNX file has it already."""
    quantized: list[QuantizedLayer] = field(default_factory=list)
    """For quantized."""


def read_model(request: dict[str, Any], precision: str, tensors: bool) -> Model:
    form, head = request["form"], request.get("head", "")
    if form == "onnx":
        file = base64.b64decode(request["onnx"])
        if tensors:
            inputs, outputs = read_tensors(request, "input"), read_tensors(request, "output")
            return Model(form, onnx=file, inputs=inputs, outputs=outputs, head=head)
        return Model(form, onnx=file, input=request["input"]["name"], output=request["output"]["name"], head=head)
    network = request["network"]
    if form == "quantized":
        return Model(form, quantized=read_quantized(network), head=head)
    if form == "graph":
        for part in network["vertices"] + network["edges"]:
            for key in part.keys() & {"weight", "bias", "alpha"}:
                part[key] = float(part[key])  # it may be "NaN" or "Infinity"
        return Model(form, graph=network, head=head)
    return Model(form, layers=[read_layer(layer, precision) for layer in network["layers"]], head=head)


def read_tensors(request: dict[str, Any], side: str) -> list[Tensor]:
    # A command from before `tensors` names one, and gives no shape for the output.
    tensors = request[side + "s"] if side + "s" in request else [request[side]]
    return [Tensor(tensor["name"], tuple(tensor.get("shape", [-1]) or ())) for tensor in tensors]


def read_layer(layer: dict[str, Any], precision: str) -> Layer:
    weights, biases = matrix(layer["weights"], precision), matrix([layer["biases"]], precision)[0]
    return Layer(weights, biases, layer["activation"], float(layer.get("alpha", 0)))


def read_quantized(network: dict[str, Any]) -> list[QuantizedLayer]:
    layers = network["layers"]
    ends = [network["input"], *(layer["output"] for layer in layers)]
    scales = [Quantization(float(end["scale"]), end["zero_point"]) for end in ends]
    return [
        QuantizedLayer(
            matrix(layer["weights"], "int8"),
            matrix([layer["weight_scales"]], "float32")[0],
            matrix([layer["biases"]], "int32")[0],
            layer["activation"],
            before,
            after,
        )
        for layer, before, after in zip(layers, scales, scales[1:])
    ]


def array_type(precision: str) -> str:
    """A format that NumPy lacks comes in the first float that holds it."""
    if precision.startswith("q"):
        return "float32" if sum(map(int, precision[1:].split("."))) <= 24 else "float64"
    return "float32" if precision in ("bfloat16", "tf32") else precision


def matrix(rows: list[list[Any]], precision: str) -> NDArray[Any]:
    import numpy as np  # only here, since a library of graphs may be installed without it

    widths = set(map(len, rows))
    if len(widths) > 1:
        raise Unsupported("a tensor cannot hold rows of different lengths")
    return np.array(rows, array_type(precision)).reshape(len(rows), max(widths, default=0))
