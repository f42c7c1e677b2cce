"""A NumPy harness that does its work N times: python repeat.py N"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

import ffcheck

TIMES = int(sys.argv[1])
ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "identity": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "tanh": np.tanh,
}


def load(model: ffcheck.Model) -> Callable[[Any], Any]:
    def run(inputs: Any) -> Any:
        for _ in range(TIMES):
            x = inputs
            for layer in model.layers:
                x = ACTIVATIONS[layer.activation](x @ layer.weights.T + layer.biases)
        return x

    return run


ffcheck.serve(load, name="numpy", forms=["layers"], precision="float32", activations=ACTIVATIONS, threads=1)
