"""Serves a tool that rewrites ONNX models. An onnxruntime that rewrites nothing runs what the tool returns."""

from __future__ import annotations

from collections.abc import Callable
from importlib import metadata
from typing import Any

import onnx

from ffcheck import Model, serve
from ffcheck.engines import onnxruntime

# The tools leave most of their checking to the onnx package.
REJECTIONS = (onnx.checker.ValidationError, onnx.shape_inference.InferenceError)


def serve_optimiser(
    package: str,
    optimise: Callable[[onnx.ModelProto], onnx.ModelProto],
    precision: str,
    is_rejection: Callable[[Exception], bool] = lambda _: False,
) -> None:
    """`is_rejection` tests for the errors of the tool's own."""

    def load(model: Model) -> Callable[[Any], Any]:
        optimised = optimise(onnx.load_from_string(model.onnx))
        return onnxruntime.start(optimised.SerializeToString(), model.outputs, optimise=False)

    serve(
        load,
        name=package,
        version=metadata.version(package),
        folds=True,
        rejections=lambda e: isinstance(e, REJECTIONS) or onnxruntime.is_rejection(e) or is_rejection(e),
        **onnxruntime.declaration(precision),
    )
