"""OpenCV's dnn module, with its default engine."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from ffcheck import Model, serve
from ffcheck.engines import HEADS, ONNX_ACTIVATIONS


def load(model: Model) -> Callable[[Any], Any]:
    net = cv2.dnn.readNetFromONNX(np.frombuffer(model.onnx, np.uint8))
    outputs = [tensor.name for tensor in model.outputs]

    def run(inputs: dict[str, Any]) -> Any:
        for name, array in inputs.items():
            net.setInput(array, name)
        return net.forward(outputs)

    return run


def main(precision: str) -> None:
    cv2.setNumThreads(1)
    serve(
        load,
        name="OpenCV",
        version=cv2.__version__,
        forms=["onnx"],
        precision=precision,
        activations=ONNX_ACTIVATIONS,
        opsets=list(range(9, 22)),
        tensors=True,
        heads=HEADS,
        threads=1,
        rejections=cv2.error,
    )
