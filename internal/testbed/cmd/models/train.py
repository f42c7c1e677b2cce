"""Trains models on scikit-learn's handwritten digits, and exports them as their users would.

The folder gets the ONNX files and expected.json, with held-out rows and onnxruntime's outputs for them.
With --tiny, it gets the test data of adapters/onnx/testdata/trained.
"""

import argparse
import json
import logging
import os
import warnings
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnx
import onnxruntime as ort
import skl2onnx
import torch
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from torch import nn

HELD_OUT = 100


class Function(nn.Module):
    """Calls a function with an input, and any modules that it was given."""

    def __init__(self, function: Callable[..., Any], *parts: Any) -> None:
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, x: Any) -> Any:
        return self.function(x, *self.parts)


ACTIVATIONS: dict[str, Callable[[], Any]] = {
    "identity": nn.Identity,
    "relu": nn.ReLU,
    "leaky_relu": lambda: nn.LeakyReLU(0.1),
    "step": lambda: Function(lambda x: (x > 0).float()),
    "sigmoid": nn.Sigmoid,
    "tanh": nn.Tanh,
    "softplus": nn.Softplus,
    "elu": nn.ELU,
    "gelu": nn.GELU,
    "silu": nn.SiLU,
    "sin": lambda: Function(torch.sin),
    "gaussian": lambda: Function(lambda x: torch.exp(-x * x)),
}


def mlp(widths: list[int], *between: Callable[[int], Any]) -> Any:
    """Returns linear layers with the given modules between them, or else ReLU."""
    layers = [nn.Linear(widths[0], widths[1])]
    for inputs, outputs in pairwise(widths[1:]):
        layers += [make(inputs) for make in between] or [nn.ReLU()]
        layers.append(nn.Linear(inputs, outputs))
    return nn.Sequential(*layers)


def of_any_width(make: Callable[[], Any]) -> Callable[[int], Any]:
    return lambda _: make()


def architectures(d: int, width: int, tiny: bool) -> dict[str, Any]:
    normalised = [nn.BatchNorm1d, of_any_width(nn.ReLU), lambda _: nn.Dropout(0.1)]
    blocks = [Function(lambda x, f: torch.relu(x + f(x)), mlp([width] * 3)) for _ in range(1 if tiny else 4)]
    half = d // 2
    models = {
        "residual": nn.Sequential(nn.Linear(d, width), *blocks, nn.Linear(width, 10)),
        "wide-and-deep": Function(
            lambda x, deep, head: head(torch.cat([x[:, :half], deep(x[:, half:]).relu()], 1)),
            mlp([d - half, width, width]),
            nn.Linear(half + width, 10),
        ),
        "batch-norm": nn.Sequential(nn.BatchNorm1d(d), mlp([d, width, width, 10], *normalised)),
        "view": nn.Sequential(Function(lambda x: x.view(x.size(0), 2, -1)), nn.Flatten(), mlp([d, width, 10])),
    }
    if tiny:
        every = Function(lambda x, *parts: torch.cat([f(x) for f in parts], 1), *(f() for f in ACTIVATIONS.values()))
        return models | {"activations": nn.Sequential(nn.Linear(d, 2), every, nn.Linear(2 * len(ACTIVATIONS), 10))}
    for name, make in ACTIVATIONS.items():
        models[name] = mlp([d, width, width, 10], of_any_width(make))
        models[f"12-layers-{name}"] = mlp([d, *[width] * 11, 10], of_any_width(make))
    return models | {"12-layers-batch-norm": mlp([d, *[width] * 11, 10], *normalised)}


def fit(model: Any, x: Any, y: Any, epochs: int) -> float:
    """Returns the accuracy on the held-out rows."""
    inputs, labels = torch.from_numpy(x), torch.from_numpy(y)
    optimiser = torch.optim.Adam(model.parameters(), 1e-3)
    for _ in range(epochs):
        for batch in (HELD_OUT + torch.randperm(len(x) - HELD_OUT)).split(64):
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(inputs[batch]), labels[batch]).backward()
            optimiser.step()
    model.eval()
    return float((model(inputs[:HELD_OUT]).argmax(1) == labels[:HELD_OUT]).float().mean())


def export_torch(model: Any, x: Any, path: Path, dynamo: bool) -> None:
    batch: dict[str, Any] = {"dynamic_shapes": [{0: "batch"}]} if dynamo else {"dynamic_axes": {"x": {0: "batch"}}}
    torch.onnx.export(model, (torch.from_numpy(x[:2]),), path, input_names=["x"], dynamo=dynamo, verbose=False, **batch)
    exported = onnx.load(path, load_external_data=False)
    for node in exported.graph.node:  # They hold stack traces, with this machine's paths.
        node.ClearField("metadata_props")
    onnx.save(exported, path)
    data = Path(f"{path}.data")
    if data.exists() and data.stat().st_size == 0:
        data.unlink()


def pipelines(width: int, y: Any) -> dict[str, tuple[Any, Any]]:
    """Returns scikit-learn's models with their targets."""
    options = {"hidden_layer_sizes": (width, width), "max_iter": 30, "random_state": 1}
    return {
        "classifier": (make_pipeline(StandardScaler(), MLPClassifier(**options)), y),
        "binary": (make_pipeline(MinMaxScaler(), MLPClassifier(activation="logistic", **options)), y % 2),
        "regressor": (make_pipeline(StandardScaler(), MLPRegressor(activation="tanh", **options)), np.c_[y, y % 3]),
    }


def answers(path: Path, x: Any) -> dict[str, Any]:
    """Runs a model, up to any Softmax or ArgMax."""
    model = onnx.load(path)
    for tail in [node for node in model.graph.node if node.op_type in ("Softmax", "ArgMax")][:1]:
        del model.graph.output[:]
        model.graph.output.add(name=tail.input[0])
    session = ort.InferenceSession(model.SerializeToString())
    outputs = session.run(None, {session.get_inputs()[0].name: x})[0]
    return {"inputs": x.tolist(), "outputs": outputs.reshape(len(x), -1).tolist()}


def digits(side: int, margin: int = 0) -> tuple[Any, Any]:
    """Returns the images, resized from 8 pixels a side and with a blank margin, with values from 0 to 1."""
    data = load_digits()
    images = torch.from_numpy(data.images / 16).float().unsqueeze(1)
    resized = nn.functional.interpolate(images, size=side, mode="bilinear")
    return nn.functional.pad(resized, [margin] * 4).flatten(1).numpy(), data.target


def main(folder: Path, tiny: bool) -> None:
    torch.manual_seed(1)
    torch.set_num_threads(1)
    folder.mkdir(parents=True, exist_ok=True)
    (x, y), width, rows = (digits(2), 3, 2) if tiny else (digits(8), 64, HELD_OUT)
    expected = {}

    def add_torch(name: str, model: Any, inputs: Any, epochs: int, exporters: list[str]) -> None:
        accuracy = fit(model, inputs, y, epochs)
        print(f"{name}: {accuracy:.0%} of held-out digits right", flush=True)
        for exporter in exporters:
            path = folder / f"{exporter}-{name}.onnx"
            export_torch(model, inputs, path, exporter == "dynamo")
            expected[path.name] = answers(path, inputs[:rows])

    for name, model in architectures(x.shape[1], width, tiny).items():
        add_torch(name, model, x, 20 if tiny else 60, ["dynamo", "torchscript"])
    for name, (pipeline, target) in pipelines(width, y).items():
        pipeline.fit(x[HELD_OUT:], target[HELD_OUT:])
        path = folder / f"sklearn-{name}.onnx"
        onnx.save(skl2onnx.to_onnx(pipeline, x[:1]), path)
        expected[path.name] = answers(path, x[:rows])
    if not tiny:
        framed = digits(20, margin=4)[0]  # as MNIST lays its digits out
        for hidden, epochs in [(256, 30), (1300, 10)]:  # The second has ten times the weights.
            add_torch(f"784-{hidden}", mlp([784, hidden, hidden, 10]), framed, epochs, ["torchscript"])
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # of deprecated exporters, and of training that was cut short
    logging.disable(logging.WARNING)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tiny", action="store_true")
    main(**vars(parser.parse_args()))
