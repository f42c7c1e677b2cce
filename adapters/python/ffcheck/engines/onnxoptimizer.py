"""ONNX Optimizer, with its defaults."""

import onnxoptimizer

from ffcheck.engines._optimiser import serve_optimiser


def main(precision: str) -> None:
    serve_optimiser("onnxoptimizer", onnxoptimizer.optimize, precision)
