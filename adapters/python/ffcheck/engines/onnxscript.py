"""ONNX Script's optimiser, with its defaults."""

import onnxscript.optimizer

from ffcheck.engines._optimiser import serve_optimiser


def main(precision: str) -> None:
    serve_optimiser("onnxscript", onnxscript.optimizer.optimize, precision)
