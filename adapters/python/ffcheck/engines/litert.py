"""LiteRT's interpreter, with its default XNNPACK delegate, on a flatbuffer that is written here."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import ai_edge_litert
import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from ffcheck import Layer, Model, Quantization, QuantizedLayer, Unsupported, serve
from ffcheck.engines import activation_of

# Each is a builtin operator, and the name and the fields of its options.
ACTIVATIONS: dict[str, Callable[[float], tuple[Any, ...]]] = {
    "identity": lambda _: (),
    "relu": lambda _: ("RELU",),
    "leaky_relu": lambda alpha: ("LEAKY_RELU", "LeakyReluOptions", {"alpha": alpha}),
    "sigmoid": lambda _: ("LOGISTIC",),
    "tanh": lambda _: ("TANH",),
    "elu": lambda _: ("ELU",),
    "gelu": lambda _: ("GELU", "GeluOptions", {"approximate": False}),
    "sin": lambda _: ("SIN",),
    "gelu_tanh": lambda _: ("GELU", "GeluOptions", {"approximate": True}),
    "relu6": lambda _: ("RELU6",),
    "hard_tanh": lambda _: ("RELU_N1_TO_1",),
    "hard_swish": lambda _: ("HARD_SWISH",),
}
HEADS: dict[str, tuple[Any, ...]] = {
    "softmax": ("SOFTMAX", "SoftmaxOptions", {"beta": 1.0}),
    "log_softmax": ("LOG_SOFTMAX", "LogSoftmaxOptions"),
}
FUSED = {"identity": "NONE", "relu": "RELU", "relu6": "RELU6"}
# Without the delegate, the library's own kernels run, which round twice.
INT8_KERNELS = {"int8": OpResolverType.AUTO, "int8-builtin": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES}


def table(kind: str, /, **fields: Any) -> Any:
    """Returns one of the schema's objects. Older releases take no arguments."""
    made = getattr(schema, kind + "T")()
    vars(made).update(fields)
    return made


class Writer:
    """Collects the parts of a model. A tensor is known by its index."""

    def __init__(self) -> None:
        self.tensors: list[Any] = []
        self.operators: list[Any] = []
        self.buffers = [table("Buffer")]  # by convention, the first is empty
        self.codes: dict[int, int] = {}

    def tensor(self, **fields: Any) -> int:
        self.tensors.append(table("Tensor", name=f"t{len(self.tensors)}", type=schema.TensorType.FLOAT32, **fields))
        return len(self.tensors) - 1

    def rows(self, width: int) -> int:
        return self.tensor(shape=[1, width], shapeSignature=[-1, width])

    def constant(self, array: Any) -> int:
        self.buffers.append(table("Buffer", data=array.ravel().view(np.uint8)))
        return self.tensor(shape=list(array.shape), buffer=len(self.buffers) - 1)

    def apply(self, inputs: list[int], width: int, name: str, options: str = "", fields: Any = ()) -> int:
        index = self.codes.setdefault(getattr(schema.BuiltinOperator, name), len(self.codes))
        output = self.rows(width)
        operator = table("Operator", opcodeIndex=index, inputs=inputs, outputs=[output])
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
            operator.builtinOptions = table(options, **dict(fields))
        self.operators.append(operator)
        return output

    def quantize(self, index: int, kind: str, scales: Any, zero_point: int = 0) -> int:
        tensor, zero_points = self.tensors[index], [zero_point] * len(scales)
        tensor.type = getattr(schema.TensorType, kind)
        tensor.quantization = table("QuantizationParameters", scale=list(scales), zeroPoint=zero_points)
        return index

    def quantize_rows(self, index: int, how: Quantization) -> int:
        return self.quantize(index, "INT8", [how.scale], how.zero_point)

    def finish(self, x: int, y: int) -> bytes:
        graph = table("SubGraph", tensors=self.tensors, operators=self.operators, inputs=[x], outputs=[y])
        codes = [table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127)) for code in self.codes]
        model = table("Model", version=3, operatorCodes=codes, subgraphs=[graph], buffers=self.buffers)
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())


def flatbuffer(layers: list[Layer], head: str) -> bytes:
    if not layers:
        raise Unsupported("without a layer, the input has no shape")
    writer = Writer()
    x = y = writer.rows(layers[0].weights.shape[1])
    for layer in layers:
        width, inputs = len(layer.weights), [y, writer.constant(layer.weights), writer.constant(layer.biases)]
        y = writer.apply(inputs, width, "FULLY_CONNECTED", "FullyConnectedOptions")
        if activation := activation_of(layer, ACTIVATIONS)(layer.alpha):
            y = writer.apply([y], width, *activation)
    if head:
        y = writer.apply([y], width, *HEADS[head])
    return writer.finish(x, y)


def quantized_flatbuffer(layers: list[QuantizedLayer]) -> bytes:
    if not layers:
        raise Unsupported("without a layer, the input has no shape")
    writer = Writer()
    x = y = writer.quantize_rows(writer.rows(layers[0].weights.shape[1]), layers[0].input)
    for layer in layers:
        weights = writer.quantize(writer.constant(layer.weights), "INT8", layer.weight_scales)
        biases = writer.quantize(writer.constant(layer.biases), "INT32", layer.weight_scales * layer.input.scale)
        fused = {"fusedActivationFunction": getattr(schema.ActivationFunctionType, activation_of(layer, FUSED))}
        y = writer.apply([y, weights, biases], len(layer.weights), "FULLY_CONNECTED", "FullyConnectedOptions", fused)
        writer.quantize_rows(y, layer.output)
    return writer.finish(x, y)


def load_quantized(model: Model, kernels: Any) -> Callable[[Any], Any]:
    file = quantized_flatbuffer(model.quantized)
    return start(Interpreter(model_content=file, num_threads=1, experimental_op_resolver_type=kernels))


def load(model: Model) -> Callable[[Any], Any]:
    interpreter = Interpreter(model_content=flatbuffer(model.layers, model.head), num_threads=1)
    return start(interpreter)


def start(interpreter: Any) -> Callable[[Any], Any]:
    interpreter.allocate_tensors()
    (x,), (y,) = interpreter.get_input_details(), interpreter.get_output_details()
    allocated: Any = tuple(x["shape"])

    def run(batch: Any) -> Any:
        nonlocal allocated
        if batch.shape != allocated:
            allocated = None  # a refusal may leave either shape
            interpreter.resize_tensor_input(x["index"], batch.shape, strict=True)
            interpreter.allocate_tensors()
            allocated = batch.shape
        interpreter.set_tensor(x["index"], batch)
        interpreter.invoke()
        return interpreter.get_tensor(y["index"])

    return run


def serve_int8(kernels: Any) -> None:
    serve(
        lambda model: load_quantized(model, kernels),
        name="LiteRT",
        version=ai_edge_litert.__version__,
        forms=["quantized"],
        precision="int8",
        activations=FUSED,
        per_channel=True,
        threads=1,
        rejections=(RuntimeError, ValueError),
    )


def main(precision: str) -> None:
    if precision in INT8_KERNELS:
        serve_int8(INT8_KERNELS[precision])
        return
    serve(
        load,
        name="LiteRT",
        version=ai_edge_litert.__version__,
        forms=["layers"],
        precision=precision,
        activations=ACTIVATIONS,
        alphas={"elu": [1]},
        heads=list(HEADS),
        threads=1,
        rejections=(RuntimeError, ValueError),
    )
