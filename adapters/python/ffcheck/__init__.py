"""Plugs a Python library into ffcheck. This module only translates: the checker is the `ffcheck` command."""

from ffcheck._conformance import conformance
from ffcheck._model import Layer, Model, Quantization, QuantizedLayer, Tensor, Unsupported
from ffcheck._serve import Program, serve

__all__ = [
    "Layer",
    "Model",
    "Program",
    "Quantization",
    "QuantizedLayer",
    "Tensor",
    "Unsupported",
    "conformance",
    "serve",
]
