"""onnxruntime's CPU provider, with its default optimisations."""

from __future__ import annotations

import platform
from collections.abc import Callable
from typing import Any

import onnxruntime as ort

from ffcheck import Tensor, serve
from ffcheck.engines import HEADS, ONNX_ACTIVATIONS

ort.disable_telemetry_events()

REJECTIONS = {"Fail", "InvalidArgument", "InvalidGraph", "InvalidProtobuf", "NotImplemented"}
# The library has no kernel for their operators.
MISSING = {"float64": {"leaky_relu", "softplus", "elu", "gelu", "mish", "softsign"}}
# The first release 1.x that reads each opset. An older one would refuse the model, and be blamed for it.
OPSETS = {16: 11, 17: 12, 18: 14, 19: 15, 20: 17, 21: 18, 22: 21, 23: 23, 24: 24}


def start(file: bytes, outputs: list[Tensor], *, optimise: bool = True) -> Callable[[Any], Any]:
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    if not optimise:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = ort.InferenceSession(file, options, ["CPUExecutionProvider"])
    names = [tensor.name for tensor in outputs]
    return lambda inputs: session.run(names, inputs)


def is_rejection(error: Exception) -> bool:
    return type(error).__name__ in REJECTIONS


def declaration(precision: str) -> dict[str, Any]:
    release = tuple(map(int, ort.__version__.split(".")[:2]))
    return {
        "forms": ["onnx"],
        "precision": precision,
        "activations": [name for name in ONNX_ACTIVATIONS if name not in MISSING.get(precision, ())],
        "opsets": [opset for opset in range(7, 25) if release >= (1, OPSETS.get(opset, 0))],
        "tensors": True,
        "heads": HEADS,
        "threads": 1,
    }


def narrow_declaration(precision: str) -> dict[str, Any]:
    """What differs from the declaration of a wide float."""
    if precision == "float16":  # on x86 it converts to float32 for each product
        return {"accumulator": "float32" if platform.machine().lower() in ("x86_64", "amd64") else "same"}
    if precision in ("int8", "uint8"):
        opsets = [opset for opset in declaration(precision)["opsets"] if opset >= 13]
        return {"activations": ["identity", "relu", "relu6"], "per_channel": True, "heads": [], "opsets": opsets}
    return {}


def main(precision: str) -> None:
    serve(
        lambda model: start(model.onnx, model.outputs),
        name="onnxruntime",
        version=ort.__version__,
        # Not the library's own promise: four times the worst error seen in 1.14, 1.24 and 1.32.
        activation_ulps={"softplus": 16} if precision == "float32" else {},
        rejections=is_rejection,
        **declaration(precision) | narrow_declaration(precision),
    )
