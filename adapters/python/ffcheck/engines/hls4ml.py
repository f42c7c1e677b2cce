"""hls4ml's kernels for Vivado and Vitis, compiled for the host, with its default type and tables."""

from __future__ import annotations

import ctypes
import functools
import hashlib
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import hls4ml
import numpy as np

from ffcheck import Model, Program, Unsupported, serve
from ffcheck.engines import activation_of

ONE = 1 << 10
# Each is a kernel's name, and its arguments.
ACTIVATIONS = {
    "identity": "linear<T, T, One>(x, x)",
    "relu": "relu<T, T, One>(x, x)",
    "relu6": "relu6<T, T, One>(x, x)",
    "leaky_relu": "leaky_relu<T, T, T, One>(x, *alpha, x)",
    "sigmoid": "sigmoid<T, T, One>(x, x)",
    "tanh": "tanh<T, T, One>(x, x)",
    "softplus": "softplus<T, T, One>(x, x)",
    "softsign": "softsign<T, T, One>(x, x)",
    "elu": "elu<T, T, T, One>(x, *alpha, x)",
    "selu": "selu<T, T, One>(x, x)",
}
# A table's spacing times the steepest slope, and the step that its entries are floored to.
TABLE_ERRORS = {"sigmoid": 0.005, "tanh": 0.009, "softplus": 0.017, "softsign": 0.017, "elu": 0.009, "selu": 0.016}
SOURCE = """
#include "nnet_activation.h"
#include "nnet_dense.h"

typedef ap_fixed<16, 6> T;
static_assert(sizeof(T) == 2, "arrays come as 16-bit integers");

struct One : nnet::activ_config {
    static const unsigned n_in = 1;
};

// A project has constant sizes, and takes seconds to build. g++ also takes variables, so one build serves every layer.
struct Dense : nnet::dense_config {
    typedef T weight_t, bias_t, accum_t;
    static unsigned n_in, n_out;
};
unsigned Dense::n_in, Dense::n_out;

extern "C" void dense(int rows, int d, int r, T *x, T *y, T *weights, T *biases) {
    Dense::n_in = d, Dense::n_out = r;
    for (; rows--; x += d, y += r) nnet::dense_latency<T, T, Dense>(x, y, weights, biases);
}

#define ACTIVATION(name, ...) extern "C" void apply_##name(int count, T *x, T *alpha) { \\
    for (; count--; x++) nnet::__VA_ARGS__; }
"""


@functools.cache
def kernels() -> ctypes.CDLL:
    """Compiles them on the first load, which may take longer than hello, and keeps them in the user's cache."""
    source = "\n".join([SOURCE, *(f"ACTIVATION({name}, {call})" for name, call in ACTIVATIONS.items())])
    headers = Path(hls4ml.__file__).parent / "templates" / "vivado"
    digest = hashlib.sha256(source.encode())
    for header in sorted(headers.rglob("*.h")):
        digest.update(header.read_bytes())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ffcheck")
    library = cache / f"hls4ml-{digest.hexdigest()[:16]}.so"
    if not library.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as folder:  # another harness may be at the same work
            built = Path(folder, "kernels.so")
            includes = [f"-I{headers / name}" for name in ("ap_types", "nnet_utils")]
            command = ["g++", "-O1", "-std=c++14", "-shared", "-fPIC", *includes, "-xc++", "-", "-o", str(built)]
            subprocess.run(command, input=source, text=True, check=True)
            built.replace(library)
    return ctypes.CDLL(str(library))


def bits(reals: Any) -> Any:
    if not np.isfinite(reals).all():
        raise Unsupported("fixed point has only finite numbers")
    return np.ascontiguousarray(np.multiply(reals, ONE), np.int16)


def load(model: Model) -> Program:
    if not model.layers:
        raise Unsupported("without a layer, the input has no shape")
    steps = []
    inputs = width = model.layers[0].weights.shape[1]
    for layer in model.layers:
        r, d = layer.weights.shape
        if d != width or r != len(layer.biases) or not layer.weights.size:
            raise Unsupported("the kernels take bare pointers, and no array may be empty")
        activation_of(layer, ACTIVATIONS)
        arrays = bits(layer.weights.T), bits(layer.biases), bits([layer.alpha])
        steps.append((r, kernels()[f"apply_{layer.activation}"], *arrays))
        width = r

    def encode(batch: Any) -> Any:
        if batch.shape[1] != inputs:
            raise Unsupported("the kernels take a pointer, and no length")
        return bits(batch)

    def run(x: Any) -> Any:
        for r, activate, weights, biases, alpha in steps:
            y = np.empty((len(x), r), np.int16)
            kernels().dense(*x.shape, r, x.ctypes, y.ctypes, weights.ctypes, biases.ctypes)
            activate(y.size, y.ctypes, alpha.ctypes)
            x = y
        return x

    return Program(run, encode, lambda y: y / ONE)


def main(precision: str) -> None:
    serve(
        load,
        name="hls4ml",
        version=hls4ml.__version__,
        forms=["layers"],
        precision=precision,
        rounding="down",
        activations=ACTIVATIONS,
        activation_error=TABLE_ERRORS,
        alphas={"elu": [1]},  # the table's error grows with alpha
        threads=1,
    )
