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
import onnx.inliner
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
    model = onnx.parser.parse_model(re.sub(r"(\[([\d,]+)\] \w+ = )random", fill, text))
    if model.graph.name == "sparse":
        make_sparse(model.graph)
    return expand(model) if model.graph.name == "expanded" else model


def make_sparse(graph: Any) -> None:
    """Stores the first initializer with flat indices, and the others with one for each axis."""
    for i, tensor in enumerate(graph.initializer):
        dense = onnx.numpy_helper.to_array(tensor)
        values = onnx.numpy_helper.from_array(dense[dense != 0], tensor.name)
        indices = onnx.numpy_helper.from_array(np.argwhere(dense) if i else np.flatnonzero(dense))
        graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(values, indices, dense.shape))
    del graph.initializer[:]


def expand(model: Any) -> Any:
    """Replaces each operator that ONNX defines by a function with that function's body."""
    opset = model.opset_import[0].version
    single = onnx.helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, None).SerializeToString()
    for node in model.graph.node:
        schema: Any = onnx.defs.get_schema(node.op_type, opset)
        if schema.has_context_dependent_function:
            body = schema.get_context_dependent_function(node.SerializeToString(), [single] * len(node.input))
        elif schema.has_function:
            body = schema.get_function_with_opset_version(opset)
        else:
            continue
        function = onnx.FunctionProto.FromString(body)
        function.name = node.op_type = node.output[0]
        function.domain = node.domain = "local"
        function.opset_import[0].version = opset
        given = {attribute.name for attribute in node.attribute}
        node.attribute.extend(a.default_value for name, a in schema.attributes.items() if name not in given)
        model.functions.append(function)
    model.opset_import.add(domain="local", version=1)
    return onnx.inliner.inline_local_functions(model)


def with_raw_data(model: Any) -> bytes:
    copy = onnx.load_from_string(model.SerializeToString())
    for tensor in copy.graph.initializer:
        tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), tensor.name))
    return bytes(copy.SerializeToString())


def size_of(axis: int | str | None, rows: int) -> int:
    """An open axis is the batch, unless it is named for its size, as F3 is."""
    if isinstance(axis, int):
        return axis
    return int(axis[1:]) if axis and axis.startswith("F") else rows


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
            shape = [size_of(n, rows) for n in x.shape]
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
        onnx.checker.check_model(model, full_check=not model.graph.sparse_initializer)  # it infers no sparse shapes
    return run(model, job["Rows"])


json.dump([answer(job) for job in json.load(sys.stdin)], sys.stdout)
