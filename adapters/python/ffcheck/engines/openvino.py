"""OpenVINO's CPU device."""

from __future__ import annotations

import os
import sys
from typing import Any

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # or importing reports home

import openvino as ov

from ffcheck import Model, Program, serve
from ffcheck.engines import HEADS, ONNX_ACTIVATIONS, QUANTIZED_ACTIVATIONS

# Left alone, it computes in 16 bits on processors that can.
CONFIG = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
core = ov.Core()


def load(model: Model) -> Program:
    compiled = core.compile_model(core.read_model(model.onnx), "CPU", CONFIG)
    ports = [compiled.output(tensor.name) for tensor in model.outputs]
    return Program(compiled, decode=lambda outputs: [outputs[port] for port in ports])


def load_bfloat16(model: Model) -> Program:
    """NumPy has no bfloat16, so the library converts at both ends."""
    steps = ov.preprocess.PrePostProcessor(core.read_model(model.onnx))
    for tensor in model.inputs:
        steps.input(tensor.name).tensor().set_element_type(ov.Type.f32)
    for tensor in model.outputs:
        steps.output(tensor.name).tensor().set_element_type(ov.Type.f32)
    compiled = core.compile_model(steps.build(), "CPU", CONFIG | {"INFERENCE_PRECISION_HINT": "bf16"})
    ports = [compiled.output(tensor.name) for tensor in model.outputs]
    return Program(compiled, decode=lambda outputs: [outputs[port] for port in ports])


def serve_narrow(variant: str) -> None:
    precision, _, instructions = variant.partition("-")
    if instructions:  # read when the first model is compiled
        os.environ["ONEDNN_MAX_CPU_ISA"] = instructions.upper()
    declarations: dict[str, dict[str, Any]] = {
        "bfloat16": {"activations": ONNX_ACTIVATIONS, "accumulator": "float32", "heads": HEADS, "folds": True},
        "int8": {"activations": QUANTIZED_ACTIVATIONS, "per_channel": True},
    }
    serve(
        load_bfloat16 if precision == "bfloat16" else load,
        name="OpenVINO",
        version=ov.__version__.split("-")[0],
        forms=["onnx"],
        precision=precision,
        opsets=list(range(13, 23)),  # some operators have bfloat16 only from 22
        tensors=True,
        threads=1,
        rejections=RuntimeError,
        **declarations[precision],
    )


def main(precision: str) -> None:
    if precision != "float32":
        serve_narrow(precision)
        return
    serve(
        load,
        name="OpenVINO",
        version=ov.__version__.split("-")[0],
        forms=["onnx"],
        precision=precision,
        activations=ONNX_ACTIVATIONS,
        opsets=list(range(9, 22)),
        tensors=True,
        heads=HEADS,
        folds=True,
        threads=1,
        rejections=RuntimeError,
    )
