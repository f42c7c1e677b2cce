"""PyTorch, eagerly: values in inference mode, and gradients by autograd."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from ffcheck import Layer, Model, Program, serve
from ffcheck.engines import activation_of

ACTIVATIONS: dict[str, Callable[[Any, float], Any]] = {
    "identity": lambda x, _: x,
    "relu": lambda x, _: functional.relu(x),
    "leaky_relu": functional.leaky_relu,
    "step": lambda x, _: torch.sign(functional.relu(x)),  # heaviside has no derivative
    "sigmoid": lambda x, _: torch.sigmoid(x),
    "tanh": lambda x, _: torch.tanh(x),
    "softplus": lambda x, _: functional.softplus(x),
    "elu": functional.elu,
    "gelu": lambda x, _: functional.gelu(x),
    "silu": lambda x, _: functional.silu(x),
    "sin": lambda x, _: torch.sin(x),
    "gelu_tanh": lambda x, _: functional.gelu(x, approximate="tanh"),
    "relu6": lambda x, _: functional.relu6(x),
    "hard_tanh": lambda x, _: functional.hardtanh(x),
    "hard_sigmoid": lambda x, _: functional.hardsigmoid(x),
    "hard_swish": lambda x, _: functional.hardswish(x),
    "selu": lambda x, _: functional.selu(x),
    "mish": lambda x, _: functional.mish(x),
    "softsign": lambda x, _: functional.softsign(x),
}
HEADS = {"softmax": torch.nn.Softmax(dim=1), "log_softmax": torch.nn.LogSoftmax(dim=1)}


def dense(layer: Layer, theta: list[Any]) -> Callable[[Any], Any]:
    """Appends the layer's parameters to theta."""
    weights, biases = torch.tensor(layer.weights, requires_grad=True), torch.tensor(layer.biases, requires_grad=True)
    theta += weights, biases
    activation, alpha = activation_of(layer, ACTIVATIONS), layer.alpha
    return lambda x: activation(functional.linear(x, weights, biases), alpha)


@torch.inference_mode(False)
def load(model: Model) -> Program:
    theta: list[Any] = []
    layers = [dense(layer, theta) for layer in model.layers]
    if model.head:
        layers.append(HEADS[model.head])

    def run(x: Any) -> Any:
        for layer in layers:
            x = layer(x)
        return x

    @torch.inference_mode(False)
    def vjp(inputs: Any, cotangents: Any) -> tuple[Any, Any]:
        x = torch.from_numpy(inputs).requires_grad_()
        by_inputs, *by_theta = torch.autograd.grad(run(x), [x, *theta], torch.from_numpy(cotangents))
        return [part.numpy() for part in by_theta], by_inputs.numpy()

    return Program(run, torch.tensor, torch.Tensor.numpy, vjp)


def main(precision: str) -> None:
    torch.set_num_threads(1)
    with torch.inference_mode():
        serve(
            load,
            name="PyTorch",
            version=str(torch.__version__),
            forms=["layers"],
            precision=precision,
            activations=ACTIVATIONS,
            heads=list(HEADS),
            gradients=["theta", "inputs"],
            # softplus(x) is x above 20, as documented. float32 cannot tell.
            activation_error={"softplus": 2.1e-9} if precision == "float64" else {},
            threads=torch.get_num_threads(),
            rejections=lambda error: type(error) is RuntimeError,
        )
