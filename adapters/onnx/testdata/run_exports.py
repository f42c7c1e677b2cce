"""Checks and runs the models on standard input. Prints the outputs of each, or why it was refused."""

import base64
import json
import math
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
    options.log_severity_level = 4
    # It is the file that is under test, not the optimiser.
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    rows, feed, start = np.array(job["Inputs"], job["Precision"]), {}, 0
    for tensor in job["Fed"]:
        size = abs(math.prod(tensor["shape"]))
        width = size if -1 in tensor["shape"] else size // len(rows)
        feed[tensor["name"]] = rows[:, start : start + width].reshape(tensor["shape"])
        start += width
    outputs = ort.InferenceSession(model, options).run([tensor["name"] for tensor in job["Fetched"]], feed)
    for tensor, y in zip(job["Fetched"], outputs, strict=True):
        if list(y.shape) != [len(rows) if n == -1 else n for n in tensor["shape"]]:
            return {"Refused": f"{tensor} has the shape {y.shape}"}
    joined = np.hstack([y.reshape(len(rows), -1) for y in outputs])
    return {"Outputs": [[repr(x) for x in row] for row in joined.tolist()]}


json.dump([run(job) for job in json.load(sys.stdin)], sys.stdout)
