"""OnnxSlim, with its defaults."""

import onnxslim

from ffcheck.engines._optimiser import serve_optimiser


def main(precision: str) -> None:
    serve_optimiser("onnxslim", onnxslim.slim, precision)
