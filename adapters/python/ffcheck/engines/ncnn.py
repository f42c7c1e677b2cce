"""ncnn on the CPU: an InnerProduct layer and an activation layer for each layer."""

from __future__ import annotations

import math
import tempfile
from pathlib import Path
from typing import Any

import ncnn
import numpy as np

from ffcheck import Layer, Model, Program, QuantizedLayer, Unsupported, serve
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
INT8_TAG = (0x000D4B38).to_bytes(4, "little")
CLIPS = {"identity": (-1e30, 1e30), "relu": (0, 1e30), "relu6": (0, 6)}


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
    return chain(steps)


def chain(steps: list[tuple[str, str]]) -> tuple[str, str]:
    lines = ["7767517", f"{len(steps) + 1} {len(steps) + 1}", "Input input 0 1 b0"]
    lines += [f"{kind} l{i} 1 1 b{i} b{i + 1} {parameters}" for i, (kind, parameters) in enumerate(steps)]
    return "\n".join(lines) + "\n", f"b{len(steps)}"


def quantized_files(layers: list[QuantizedLayer]) -> tuple[str, str, bytes]:
    """Also returns the weights. ncnn has no zero points, so each goes into a bias, and moves the activation's ends."""
    steps, parts = [], []
    for layer in layers:
        width, scales = len(layer.weights), layer.weight_scales.astype(np.float64)
        if len(layer.biases) != width or len(scales) not in (1, width):
            raise Unsupported("ncnn's files have one bias and one scale for each neuron")
        shift = layer.output.zero_point * layer.output.scale
        least, most = (end + shift for end in activation_of(layer, CLIPS))
        clip = f"9=3 -23310=2,{least:.8e},{most:.8e}"
        steps += [("InnerProduct", f"0={width} 1=1 2={layer.weights.size} 8=1 {clip}"), ("Quantize", "0=1")]
        biases = layer.biases - layer.input.zero_point * layer.weights.sum(axis=1, dtype=np.int64)
        ends = 1 / np.array([layer.input.scale, layer.output.scale])
        reals = [biases * scales * layer.input.scale + shift, np.broadcast_to(1 / scales, width), ends]
        parts += [INT8_TAG, layer.weights.tobytes(), bytes(-layer.weights.size % 4)]
        parts.append(np.concatenate(reals).astype(np.float32).tobytes())
    return *chain(steps), b"".join(parts)


def load(model: Model, *, bfloat16: bool = False) -> Program:
    net = ncnn.Net()
    net.opt.num_threads = 1
    # Left alone, it computes in 16 bits on processors that can.
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
    net.opt.use_bf16_storage = bfloat16
    if model.form == "quantized":
        text, output, weights = quantized_files(model.quantized)
    else:
        text, output = param_file(model.layers, model.head)
        weights = b"".join(FLOAT32_TAG + x.weights.tobytes() + x.biases.tobytes() for x in model.layers)
    succeed(net.load_param_mem(text), "load_param_mem")
    with tempfile.TemporaryDirectory() as folder:  # load_model_mem has no status, and keeps no copy
        path = Path(folder, "model.bin")
        path.write_bytes(weights)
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
    declaration: dict[str, Any] = {"forms": ["layers"], "activations": ACTIVATIONS, "heads": list(HEADS)}
    if precision == "bfloat16":  # it stores the upper half of a float32
        declaration |= {"accumulator": "float32", "rounding": "zero"}
    elif precision == "int8":
        declaration = {"forms": ["quantized"], "activations": CLIPS, "per_channel": True}
    serve(
        lambda model: load(model, bfloat16=precision == "bfloat16"),
        name="ncnn",
        version=ncnn.__version__,
        precision=precision,
        threads=1,
        rejections=StatusError,
        **declaration,
    )
