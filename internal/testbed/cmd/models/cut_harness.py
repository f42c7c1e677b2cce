"""A faulty evaluator: onnxruntime, with every weight cut to 11 significant bits, as float16 has.

The argument says how: truncate or round.
"""

import os
import sys
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "adapters/thirdparty/serve"))

import numpy as np
import onnx
import onnxruntime as ort
from onnx_form import array_program, declaration, model_bytes
from serve import Program, serve

BITS = 11
TO_WHOLE: Any = {"truncate": np.trunc, "round": np.round}[sys.argv[1]]


def load(request: dict[str, Any]) -> Program:
    model = onnx.load_from_string(model_bytes(request))
    for tensor in model.graph.initializer:
        if len(tensor.dims) == 2:
            fraction, exponent = np.frexp(onnx.numpy_helper.to_array(tensor))
            cut = np.ldexp(TO_WHOLE(np.ldexp(fraction, BITS)), exponent - BITS)
            tensor.CopyFrom(onnx.numpy_helper.from_array(cut, tensor.name))
    session = ort.InferenceSession(model.SerializeToString())
    return array_program(request, lambda x: session.run(None, {request["input"]["name"]: x})[0])


serve(declaration("cut-weights", str(BITS), range(7, 25)), load, lambda _: False)
