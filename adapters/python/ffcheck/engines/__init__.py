"""The harnesses behind `--evaluator ENGINE[:VARIANT]`. They are not part of the module's API.

Each has a `main(variant)`, and runs on one thread. Their table is in internal/system/shipped.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

from ffcheck import Layer, QuantizedLayer, Unsupported

T = TypeVar("T")

# ONNX can spell each of these.
ONNX_ACTIVATIONS = (
    *("identity", "relu", "leaky_relu", "step", "sigmoid", "tanh", "softplus", "elu", "gelu", "silu", "sin"),
    *("gaussian", "gelu_tanh", "relu6", "hard_tanh", "hard_sigmoid", "hard_swish", "selu", "mish", "softsign"),
)
QUANTIZED_ACTIVATIONS = ("identity", "relu", "relu6")
HEADS = ("softmax", "log_softmax")


def activation_of(layer: Layer | QuantizedLayer, table: Mapping[str, T]) -> T:
    if layer.activation not in table:
        raise Unsupported(f"no activation {layer.activation}")
    return table[layer.activation]
