"""A faulty evaluator: onnxruntime, with every weight cut to 11 significant bits, as float16 has.

The argument says how: truncate or round.
"""

import os
import sys
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.path.insert(0, str(Path(__file__).resolve().parents[4] / "adapters/python"))

import numpy as np
import onnx
import onnxruntime as ort
from ffcheck import Model, serve
from ffcheck.engines import ONNX_ACTIVATIONS

BITS = 11
TO_WHOLE: Any = {"truncate": np.trunc, "round": np.round}[sys.argv[1]]


def load(given: Model) -> Any:
    model = onnx.load_from_string(given.onnx)
    for tensor in model.graph.initializer:
        if len(tensor.dims) == 2:
            fraction, exponent = np.frexp(onnx.numpy_helper.to_array(tensor))
            cut = np.ldexp(TO_WHOLE(np.ldexp(fraction, BITS)), exponent - BITS)
            tensor.CopyFrom(onnx.numpy_helper.from_array(cut, tensor.name))
    session = ort.InferenceSession(model.SerializeToString())
    return lambda x: session.run(None, {given.input: x})[0]


serve(load, name="cut", forms=["onnx"], precision="float32", activations=ONNX_ACTIVATIONS, opsets=list(range(7, 25)))
