"""Checks and runs the models on standard input. Prints the outputs of each, or why it was refused."""

import base64
import json
import os
import sys
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnx
import onnxruntime as ort


def run(job: dict[str, Any]) -> dict[str, Any]:
    model = base64.b64decode(job["Model"])
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return {"Refused": str(error)}
    if not job["Inputs"]:
        return {}
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    # It is the file that is under test, not the optimiser.
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = ort.InferenceSession(model, options)
    y = session.run(["y"], {"x": np.array(job["Inputs"], job["Precision"])})[0]
    return {"Outputs": [[repr(x) for x in row] for row in y.tolist()]}


json.dump([run(job) for job in json.load(sys.stdin)], sys.stdout)
