"""ONNX Simplifier, with its defaults."""

import onnxsim

from ffcheck.engines._optimiser import serve_optimiser


def main(precision: str) -> None:
    serve_optimiser("onnxsim", lambda model: onnxsim.simplify(model)[0], precision)
