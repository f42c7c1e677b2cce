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


def is_rejection(error: Exception) -> bool:
    if type(error) is RuntimeError:  # how an exception of C++ arrives, a failed assertion too
        return "Assertion" not in str(error)
    return isinstance(error, REJECTIONS) or onnxruntime.is_rejection(error)


def serve_optimiser(package: str, optimise: Callable[[onnx.ModelProto], onnx.ModelProto], precision: str) -> None:
    def load(model: Model) -> Callable[[Any], Any]:
        optimised = optimise(onnx.load_from_string(model.onnx))
        return onnxruntime.start(optimised.SerializeToString(), model.outputs, optimise=False)

    serve(
        load,
        name=package,
        version=metadata.version(package),
        folds=True,
        rejections=is_rejection,
        **onnxruntime.declaration(precision),
    )
