"""ncnn on the CPU: an InnerProduct layer and an activation layer for each layer."""

from __future__ import annotations

import math
import tempfile
from pathlib import Path
from typing import Any

import ncnn

from ffcheck import Layer, Model, Program, Unsupported, serve
from ffcheck.engines import activation_of

# Each is a type of layer, and its parameters.
ACTIVATIONS = {
    "identity": ("", ""),
    "relu": ("ReLU", ""),
    "leaky_relu": ("ReLU", "0={alpha:.8e}"),
    "step": ("Threshold", "0=0.0"),
    "sigmoid": ("Sigmoid", ""),
    "tanh": ("TanH", ""),
    "softplus": ("Softplus", ""),
    "elu": ("ELU", "0={alpha:.8e}"),
    "gelu": ("GELU", ""),
    "silu": ("Swish", ""),
    "sin": ("UnaryOp", "0=9"),
    "gelu_tanh": ("GELU", "0=1"),
    "relu6": ("Clip", "0=0.0 1=6.0"),
    "hard_tanh": ("Clip", "0=-1.0 1=1.0"),
    "hard_sigmoid": ("HardSigmoid", "0=0.166666667 1=0.5"),
    "hard_swish": ("HardSwish", "0=0.166666667 1=0.5"),
    "selu": ("SELU", ""),
    "mish": ("Mish", ""),
}
HEADS = {"softmax": ("Softmax", "0=-1 1=1")}  # along the last axis; 1=1 marks a file of the current format
FLOAT32_TAG = bytes(4)


class StatusError(Exception):
    """The library returned a status other than 0."""


def succeed(status: int, call: str) -> None:
    if status:
        raise StatusError(f"{call} returned {status}")


def param_file(layers: list[Layer], head: str) -> tuple[str, str]:
    """Returns the text, and the name of the last blob. The first is b0."""
    steps = []
    for layer in layers:
        if len(layer.biases) != len(layer.weights) or not math.isfinite(layer.alpha):
            raise Unsupported("ncnn's files have one bias for each neuron, and only finite parameters")
        steps.append(("InnerProduct", f"0={len(layer.weights)} 1=1 2={layer.weights.size}"))
        kind, parameters = activation_of(layer, ACTIVATIONS)
        if kind:
            steps.append((kind, parameters.format(alpha=layer.alpha)))
    if head:
        steps.append(HEADS[head])
    lines = ["7767517", f"{len(steps) + 1} {len(steps) + 1}", "Input input 0 1 b0"]
    lines += [f"{kind} l{i} 1 1 b{i} b{i + 1} {parameters}" for i, (kind, parameters) in enumerate(steps)]
    return "\n".join(lines) + "\n", f"b{len(steps)}"


def load(model: Model) -> Program:
    net = ncnn.Net()
    net.opt.num_threads = 1
    # Left alone, it computes in 16 bits on processors that can.
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
    text, output = param_file(model.layers, model.head)
    succeed(net.load_param_mem(text), "load_param_mem")
    with tempfile.TemporaryDirectory() as folder:  # load_model_mem has no status, and keeps no copy
        path = Path(folder, "model.bin")
        path.write_bytes(b"".join(FLOAT32_TAG + x.weights.tobytes() + x.biases.tobytes() for x in model.layers))
        succeed(net.load_model(str(path)), "load_model")

    def run(x: Any) -> Any:
        with net.create_extractor() as extractor:
            succeed(extractor.input("b0", x), "input")
            status, y = extractor.extract(output)
        succeed(status, "extract")
        return y

    # One row is a vector, as in the library's examples. A Mat only borrows an array until it is cloned.
    return Program(run, lambda x: ncnn.Mat(x[0] if len(x) == 1 else x).clone())


def main(precision: str) -> None:
    serve(
        load,
        name="ncnn",
        version=ncnn.__version__,
        forms=["layers"],
        precision=precision,
        activations=ACTIVATIONS,
        heads=list(HEADS),
        threads=1,
        rejections=StatusError,
    )
