"""OpenCV's dnn module, with its default engine."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from ffcheck import Model, serve
from ffcheck.engines import ONNX_ACTIVATIONS


def load(model: Model) -> Callable[[Any], Any]:
    net = cv2.dnn.readNetFromONNX(np.frombuffer(model.onnx, np.uint8))

    def run(batch: Any) -> Any:
        net.setInput(batch, model.input)
        return net.forward(model.output)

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
        threads=1,
        rejections=cv2.error,
    )
