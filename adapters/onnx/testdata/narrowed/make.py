"""Writes the files beside it: one small classifier, and what onnxruntime's converter and quantisers make of it."""

from __future__ import annotations

import json
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import quantization as q
from onnxruntime.transformers.float16 import convert_float_to_float16

HERE = Path(__file__).parent
WIDTHS = (6, 12, 8, 4)
ENDS = (("x", WIDTHS[0]), ("y", WIDTHS[-1]))


def classifier(*, gemm: bool) -> onnx.ModelProto:
    """With Gemm as PyTorch writes a layer, or else with MatMul and Add as Keras does."""
    random = np.random.default_rng(0)
    nodes, weights, x = [], [], "x"
    for i, (m, n) in enumerate(pairwise(WIDTHS)):
        w = (random.normal(size=(n, m)) * (2 / m) ** 0.5).astype(np.float32)
        b = (random.normal(size=n) / 4).astype(np.float32)
        weights += [numpy_helper.from_array(w if gemm else w.T, f"w{i}"), numpy_helper.from_array(b, f"b{i}")]
        if gemm:
            nodes.append(helper.make_node("Gemm", [x, f"w{i}", f"b{i}"], [f"s{i}"], f"gemm{i}", transB=1))
        else:
            nodes.append(helper.make_node("MatMul", [x, f"w{i}"], [f"p{i}"], f"matmul{i}"))
            nodes.append(helper.make_node("Add", [f"p{i}", f"b{i}"], [f"s{i}"], f"add{i}"))
        operator, y = ("Softmax", "y") if n == WIDTHS[-1] else ("Relu", f"z{i}")
        nodes.append(helper.make_node(operator, [f"s{i}"], [x := y], f"{operator.lower()}{i}"))
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", n])] for name, n in ENDS]
    graph = helper.make_graph(nodes, "classifier", ends[0], ends[1], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


class Rows(q.CalibrationDataReader):
    def __init__(self) -> None:
        self.batches = iter([{"x": ROWS}])

    def get_next(self) -> Any:
        return next(self.batches, None)


def quantise(name: str, source: str = "float32", **options: Any) -> None:
    q.quantize_static(HERE / f"{source}.onnx", HERE / f"{name}.onnx", Rows(), **options)


ROWS = np.random.default_rng(1).normal(size=(40, WIDTHS[0])).round(2).astype(np.float32)
(HERE / "rows.json").write_text(json.dumps(ROWS.astype(float).round(2).tolist()) + "\n")
onnx.save(classifier(gemm=True), HERE / "float32.onnx")
onnx.save(classifier(gemm=False), HERE / "float32-matmul.onnx")
onnx.save(convert_float_to_float16(classifier(gemm=True)), HERE / "float16.onnx")
onnx.save(convert_float_to_float16(classifier(gemm=False), keep_io_types=True), HERE / "float16-io.onnx")
unsigned = {"activation_type": q.QuantType.QUInt8}
quantise("qdq")
quantise("qdq-channels", per_channel=True, **unsigned)
quantise("qdq-symmetric", extra_options={"ActivationSymmetric": True})
quantise("qdq-matmul", "float32-matmul")
quantise("qoperator", quant_format=q.QuantFormat.QOperator, **unsigned)
quantise("qoperator-channels", quant_format=q.QuantFormat.QOperator, per_channel=True)
quantise("qoperator-matmul", "float32-matmul", quant_format=q.QuantFormat.QOperator, **unsigned)
quantise("unsigned-weights", weight_type=q.QuantType.QUInt8, **unsigned)
quantise("int4", weight_type=q.QuantType.QInt4)
q.quantize_dynamic(HERE / "float32.onnx", HERE / "dynamic.onnx")
