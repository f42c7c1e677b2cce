"""onnxruntime's CPU provider, with its default optimisations."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime as ort

from ffcheck import Model, serve
from ffcheck.engines import HEADS, ONNX_ACTIVATIONS

REJECTIONS = {"Fail", "InvalidArgument", "InvalidGraph", "InvalidProtobuf", "NotImplemented"}
# The library has no kernel for their operators.
MISSING = {"float64": {"leaky_relu", "softplus", "elu", "gelu", "mish", "softsign"}}
# The first release 1.x that reads each opset. An older one would refuse the model, and be blamed for it.
OPSETS = {16: 11, 17: 12, 18: 14, 19: 15, 20: 17, 21: 18, 22: 21, 23: 23, 24: 24}


def load(model: Model) -> Callable[[Any], Any]:
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    session = ort.InferenceSession(model.onnx, options, ["CPUExecutionProvider"])
    outputs = [tensor.name for tensor in model.outputs]
    return lambda inputs: session.run(outputs, inputs)


def main(precision: str) -> None:
    ort.disable_telemetry_events()
    release = tuple(map(int, ort.__version__.split(".")[:2]))
    serve(
        load,
        name="onnxruntime",
        version=ort.__version__,
        forms=["onnx"],
        precision=precision,
        activations=[name for name in ONNX_ACTIVATIONS if name not in MISSING.get(precision, ())],
        opsets=[opset for opset in range(7, 25) if release >= (1, OPSETS.get(opset, 0))],
        tensors=True,
        heads=HEADS,
        threads=1,
        rejections=lambda error: type(error).__name__ in REJECTIONS,
    )
