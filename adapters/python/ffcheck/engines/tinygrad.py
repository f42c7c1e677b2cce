"""tinygrad, on the CPU."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any

# The library reads these as it is imported. PARALLEL is the number of processes that compile.
os.environ.update(DEV="CPU", NUM_CPU_THREADS="1", PARALLEL="0")

from tinygrad import Tensor

from ffcheck import Model, Program, serve
from ffcheck.engines import activation_of

ACTIVATIONS: dict[str, Callable[[Any, float], Any]] = {
    "identity": lambda x, _: x,
    "relu": lambda x, _: x.relu(),
    "leaky_relu": Tensor.leaky_relu,
    "sigmoid": lambda x, _: x.sigmoid(),
    "tanh": lambda x, _: x.tanh(),
    "softplus": lambda x, _: x.softplus(),
    "elu": Tensor.elu,
    "gelu": lambda x, _: x.gelu(approximate="none"),
    "silu": lambda x, _: x.silu(),
    "sin": lambda x, _: x.sin(),
    "gelu_tanh": lambda x, _: x.gelu(approximate="tanh"),
    "relu6": lambda x, _: x.relu6(),
    "hard_tanh": lambda x, _: x.hardtanh(),
    "hard_sigmoid": lambda x, _: x.hardsigmoid(),
    "hard_swish": lambda x, _: x.hardswish(),
    "selu": lambda x, _: x.selu(1.6732632423543772, 1.0507009873554805),  # the defaults have six digits
    "mish": lambda x, _: x.mish(),
    "softsign": lambda x, _: x.softsign(),
}
HEADS = {"softmax": Tensor.softmax, "log_softmax": Tensor.log_softmax}


def upload(array: Any) -> Any:
    return Tensor(array).realize()


def load(model: Model) -> Program:
    activations = [(activation_of(layer, ACTIVATIONS), layer.alpha) for layer in model.layers]
    theta = [upload(part) for layer in model.layers for part in (layer.weights, layer.biases)]

    def forward(x: Any) -> Any:
        for weights, biases, (activation, alpha) in zip(theta[::2], theta[1::2], activations):
            x = activation(x.linear(weights.T, biases), alpha)
        return HEADS[model.head](x) if model.head else x

    def vjp(inputs: Any, cotangents: Any) -> tuple[Any, Any]:
        x = upload(inputs)
        by_inputs, *by_theta = forward(x).gradient(x, *theta, gradient=upload(cotangents))
        by_inputs.realize(*by_theta)
        return [part.numpy() for part in by_theta], by_inputs.numpy()

    return Program(lambda x: forward(x).realize(), upload, Tensor.numpy, vjp)


def main(precision: str) -> None:
    # An environment that was not activated has its programs beside the interpreter.
    compiler = os.environ.get("CC") or shutil.which("clang", path=Path(sys.executable).parent) or shutil.which("clang")
    if not compiler:
        sys.exit("tinygrad compiles its kernels with clang: install it, or set CC to its path")
    os.environ["CC"] = compiler
    serve(
        load,
        name="tinygrad",
        version=metadata.version("tinygrad"),
        forms=["layers"],
        precision=precision,
        activations=ACTIVATIONS,
        heads=list(HEADS),
        gradients=["theta", "inputs"],
        threads=1,
        rejections=lambda error: type(error) in (RuntimeError, ValueError, IndexError),
    )
