"""Runs models in onnxruntime for the import tests. Reads a JSON list of jobs, and writes a list of answers."""

import base64
import json
import math
import os
import re
import sys
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnx
import onnxruntime as ort

LEVELS = [ort.GraphOptimizationLevel.ORT_DISABLE_ALL, ort.GraphOptimizationLevel.ORT_ENABLE_ALL]
random = np.random.default_rng(1)


def parse(text: str) -> Any:
    """Reads ONNX's text syntax, in which `float[2,3] w = random` also stands for positive numbers."""

    def fill(found: re.Match[str]) -> str:
        size = math.prod(int(n) for n in found[2].split(","))
        return found[1] + "{" + ",".join(f"{x:.17f}" for x in random.uniform(0.1, 1, size)) + "}"

    if not text.startswith("<"):
        text = '<ir_version: 9, opset_import: ["": 18, "ai.onnx.ml": 1]>\n' + text
    return onnx.parser.parse_model(re.sub(r"(\[([\d,]+)\] \w+ = )random", fill, text))


def with_raw_data(model: Any) -> bytes:
    copy = onnx.load_from_string(model.SerializeToString())
    for tensor in copy.graph.initializer:
        tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), tensor.name))
    return bytes(copy.SerializeToString())


def run(model: Any, rows: int) -> dict[str, Any]:
    """Gives random rows and the outputs for them, or else the value named logits if there is one."""
    if any("logits" in node.output for node in model.graph.node):
        del model.graph.output[:]
        model.graph.output.add(name="logits")
    feeds: dict[str, Any] = {}
    outputs = []
    for level in LEVELS:
        options = ort.SessionOptions()
        options.graph_optimization_level, options.intra_op_num_threads = level, 1
        options.log_severity_level = 3
        session = ort.InferenceSession(model.SerializeToString(), options)
        for x in session.get_inputs():
            shape = [n if isinstance(n, int) else rows for n in x.shape]
            numbers = (random.normal(size=shape) * 2).astype(np.float32)
            feeds.setdefault(x.name, numbers.astype("float64" if "double" in x.type else "float32"))
        outputs.append(np.hstack([y.reshape(rows, -1) for y in session.run(None, feeds)]).tolist())
    inputs = np.hstack([x.reshape(rows, -1) for x in feeds.values()])
    return {"Inputs": inputs.tolist(), "Outputs": outputs}


def answer(job: dict[str, Any]) -> dict[str, Any]:
    if job["Text"]:
        model = parse(job["Text"])
        files = [model.SerializeToString(), with_raw_data(model)]
        return {"Files": [base64.b64encode(file).decode() for file in files]}
    model = onnx.load_from_string(base64.b64decode(job["Model"]))
    if job["Check"]:
        onnx.checker.check_model(model, full_check=True)
    return run(model, job["Rows"])


json.dump([answer(job) for job in json.load(sys.stdin)], sys.stdout)
