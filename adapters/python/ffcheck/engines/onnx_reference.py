"""The reference evaluator in the onnx package."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from ffcheck import Model, serve
from ffcheck.engines import HEADS, ONNX_ACTIVATIONS


def load(model: Model) -> Callable[[Any], Any]:
    evaluator: Any = ReferenceEvaluator(model.onnx)
    outputs = [tensor.name for tensor in model.outputs]
    return lambda inputs: evaluator.run(outputs, inputs)


def is_rejection(error: Exception) -> bool:
    """Operators wrap what numpy raises in a TypeError."""
    return isinstance(error.__cause__ or error, (RuntimeError, ValueError))


def main(precision: str) -> None:
    np.seterr(all="ignore")
    serve(
        load,
        name="onnx.reference",
        version=onnx.__version__,
        forms=["onnx"],
        precision=precision,
        activations=ONNX_ACTIVATIONS,
        opsets=list(range(9, min(24, onnx.defs.onnx_opset_version()) + 1)),
        tensors=True,
        heads=HEADS,
        threads=1,
        rejections=is_rejection,
    )
