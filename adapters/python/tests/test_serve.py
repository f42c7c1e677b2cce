"""The module's side of the protocol, through a real harness process."""

import base64
import json
import subprocess
import sys
from typing import Any

import pytest

LAYER = {"weights": [[1.0, 2.0]], "biases": [0.5], "activation": "relu"}
LOAD = {"op": "load", "id": 1, "form": "layers", "network": {"layers": [LAYER]}}
EVAL = {"op": "eval", "id": 1, "inputs": [[1.0, 2.0], [3.0, 4.0]]}


def exchange(
    load: str, *requests: dict[str, Any], rejections: str = "ValueError", more: str = "", precision: str = "float32"
) -> Any:
    """Serves `lambda model: LOAD`, and returns the last reply."""
    source = f"""
import os, ffcheck, numpy as np
ticks = []
ffcheck._protocol.perf_counter_ns = ffcheck._serve.perf_counter_ns = lambda: sum(ticks)
def throw(error): raise error
ffcheck.serve(lambda model: {load}, forms=["layers"], precision="{precision}", activations={{"relu": 0}},
              rejections={rejections}, limits={{"width": 8}}, {more})"""
    lines = "".join(json.dumps({"seq": i, **request}) + "\n" for i, request in enumerate(requests))
    done = subprocess.run([sys.executable, "-c", source], input=lines, stdout=subprocess.PIPE, text=True, check=True)
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert [reply.pop("seq") for reply in replies] == list(range(len(requests)))
    return replies[-1]


def test_hello_has_every_argument() -> None:
    declared = {"forms": ["layers"], "precision": "float32", "activations": ["relu"], "limits": {"width": 8}}
    assert exchange("None", {"op": "hello"}) == {"protocol": 1, "timing": True, **declared}


def test_arrays_have_the_declared_precision() -> None:
    load = "lambda x: [[a.itemsize for a in (x, model.layers[0].weights, model.layers[0].biases)]]"
    assert exchange(load, LOAD, EVAL) == {"outputs": [[4, 4, 4]]}


def test_non_finite_numbers_arrive_as_floats() -> None:
    layer = {"weights": [["Infinity", 1.0]], "biases": ["-Infinity"], "activation": "elu", "alpha": "Infinity"}
    load = "lambda x: [[*l.weights[0], *l.biases, -l.alpha] for l in model.layers]"
    inf = float("inf")
    assert exchange(load, {**LOAD, "network": {"layers": [layer]}}, EVAL) == {"outputs": [[inf, 1, -inf, -inf]]}
    graph = {"vertices": [{"id": "NaN"}, {"id": "y", "bias": "Infinity"}], "edges": [{"weight": "-Infinity"}]}
    load = "lambda x: [[-model.graph['vertices'][1]['bias'], -model.graph['edges'][0]['weight']]]"
    assert exchange(load, {**LOAD, "form": "graph", "network": graph}, EVAL) == {"outputs": [[-inf, inf]]}


@pytest.mark.parametrize(
    ("shape", "rows", "width", "want"),
    [
        ([-1, 3], 2, 3, [2, 3]),
        ([3, 1], 1, 3, [3, 1]),
        ([3], 1, 3, [3]),
        ([-1, 2, 2], 3, 4, [3, 2, 2]),
        ([-1, 3], 3, 2, [3, 2]),  # six numbers, but not two rows of three
        ([-1, 2, 2], 1, 5, [1, 5]),
        ([-1, 1], 1, 0, [1, 0]),
    ],
)
def test_an_onnx_batch_is_reshaped_if_it_fits(shape: list[int], rows: int, width: int, want: list[int]) -> None:
    names = {"input": {"name": "in", "shape": shape}, "output": {"name": "o"}}
    request = {"op": "load", "id": 1, "form": "onnx", "onnx": base64.b64encode(b"\0\xff").decode(), **names}
    load = "lambda x: [[*model.onnx, len(model.input), len(model.output), *x.shape]]"
    assert exchange(load, request, {**EVAL, "inputs": [[0.0] * width] * rows}) == {"outputs": [[0, 255, 2, 1, *want]]}


def with_tensors(run: str, inputs: list[list[int]], outputs: list[list[int]], rows: list[list[int]]) -> Any:
    """Returns the outputs of `lambda x: RUN`, or the kind of its error. The inputs are named a, b and c."""
    request: dict[str, Any] = {"op": "load", "id": 1, "form": "onnx", "onnx": ""}
    for side, shapes in ("inputs", inputs), ("outputs", outputs):
        request[side] = [{"name": name, "shape": shape} for name, shape in zip("abc", shapes)]
    reply = exchange(f"lambda x: {run}", request, {**EVAL, "inputs": rows}, more="tensors=True")
    return reply["error"]["kind"] if "error" in reply else reply["outputs"]


@pytest.mark.parametrize(
    ("a", "b", "rows", "want"),
    [
        ([-1], [-1, 1, 2], [[1, 2, 3], [4, 5, 6]], [[2, 3, 1], [5, 6, 4]]),
        ([2, 1], [2, 2], [[1, 2, 3], [4, 5, 6]], [[2, 3, 1], [5, 6, 4]]),  # a fixed batch
        ([], [2, 2], [[1, 2, 3, 4, 5]], [[2, 3, 4, 5, 1]]),  # one row
        ([-1], [-1, 2], [], []),
        ([-1], [-1, 2], [[1, 2]], "unsupported"),
        ([-1], [-1, 2], [[1, 2, 3, 4]], "unsupported"),
        ([2, 1], [2, 2], [[1, 2], [3, 4], [5, 6]], "unsupported"),
    ],
)
def test_rows_are_split_and_joined(a: list[int], b: list[int], rows: list[list[int]], want: Any) -> None:
    shapes = [tuple(len(rows) if size == -1 else size for size in shape) for shape in (a, b)]
    run = f"[x['b'], x['a']] if [v.shape for v in x.values() if v.flags.c_contiguous] == {shapes} else None"
    assert with_tensors(run, [a, b], [b, a], rows) == want


def test_a_wrong_row_of_one_tensor_reaches_the_library() -> None:
    assert with_tensors("[x['a']]", [[-1, 2, 2]], [[-1, 2, 2]], [[1, 2, 3]]) == [[1, 2, 3]]


def test_an_output_of_the_wrong_shape_is_not_mended() -> None:
    assert with_tensors("[x['a'].T]", [[-1, 3]], [[-1, 3]], [[1, 2, 3], [4, 5, 6]]) == [[1, 4], [2, 5], [3, 6]]
    assert with_tensors("[x['a'], x['a'][:1]]", [[-1]], [[-1], [-1]], [[1], [2]]) == [[1, 1], [2]]


@pytest.mark.parametrize("run", ["x['a']", "[]", "[None]"])
def test_tensors_want_an_array_for_each_output(run: str) -> None:
    assert with_tensors(run, [[-1, 1]], [[-1, 1]], [[1]]) == "failed"


def test_tensors_work_with_a_command_that_does_not_know_them() -> None:
    names = {"input": {"name": "x", "shape": [-1, 2]}, "output": {"name": "y"}}
    request = {"op": "load", "id": 1, "form": "onnx", "onnx": "", **names}
    assert exchange("lambda x: [x['x']]", request, EVAL, more="tensors=True") == {"outputs": EVAL["inputs"]}


@pytest.mark.parametrize(("head", "want"), [({}, 0), ({"head": "softmax"}, 7)])
def test_the_model_has_its_head(head: dict[str, str], want: int) -> None:
    assert exchange("lambda x: [[len(model.head)]]", {**LOAD, **head}, EVAL) == {"outputs": [[want]]}


@pytest.mark.parametrize(
    ("run", "rejections", "kind"),
    [
        ("throw(ValueError())", "ValueError", "invalid"),
        ("throw(KeyError())", "ValueError", "failed"),
        ("throw(KeyError())", "(ValueError, LookupError)", "invalid"),
        ("throw(KeyError(1))", "lambda error: error.args == (1,)", "invalid"),
        ("throw(KeyError(2))", "lambda error: error.args == (1,)", "failed"),
        ("throw(ffcheck.Unsupported())", "Exception", "unsupported"),
        ("[[1], [2, 3]]", "Exception", "failed"),  # the ValueError is the module's, not the library's
        ("None", "Exception", "failed"),
    ],
)
def test_only_the_library_can_reject(run: str, rejections: str, kind: str) -> None:
    assert exchange(f"lambda x: {run}", LOAD, EVAL, rejections=rejections)["error"]["kind"] == kind


def test_a_load_that_returns_no_function_is_an_accident() -> None:
    assert exchange("None", LOAD, rejections="TypeError")["error"]["kind"] == "failed"


@pytest.mark.parametrize(
    "last",
    [
        {**EVAL, "inputs": [[1.0], [2.0, 3.0]]},
        {**LOAD, "network": {"layers": [{**LAYER, "weights": [[1.0], []]}]}},
        {"op": "dance"},
    ],
)
def test_what_no_array_holds_is_unsupported(last: dict[str, Any]) -> None:
    assert exchange("lambda x: x", LOAD, last)["error"]["kind"] == "unsupported"


def gradients(result: str, declared: str = "theta inputs") -> Any:
    """Returns the reply of a vjp that is `lambda x, c: RESULT`."""
    request = {**EVAL, "op": "vjp", "cotangents": [[1.0], [0.5]]}
    load = f"ffcheck.Program(abs, encode=throw, decode=throw, vjp=lambda x, c: {result})"
    return exchange(load, LOAD, request, rejections="Exception", more=f"gradients={declared.split()}")


@pytest.mark.parametrize("theta", ["[c.T @ x, c.sum(0)]", "np.append(c.T @ x, c.sum())", "(2.5, 4, 1.5)"])
def test_theta_is_flattened_and_joined(theta: str) -> None:
    want = {"nanoseconds": 0, "theta": [2.5, 4, 1.5], "inputs": [[1, 2], [0.5, 1]]}
    assert gradients(f"({theta}, c @ model.layers[0].weights)") == want


def test_only_declared_gradients_are_read() -> None:
    assert gradients("([x.itemsize, c.itemsize], None)", "theta") == {"nanoseconds": 0, "theta": [4, 4]}
    assert gradients("(None, x)", "inputs") == {"nanoseconds": 0, "inputs": EVAL["inputs"]}


def test_vjp_is_timed_without_the_conversion_of_its_result() -> None:
    slow_array = "type('Tensor', (), {'__array__': lambda *_, **__: ticks.append(100) or x})()"
    reply = gradients(f"(ticks.append(7), {slow_array})", "inputs")
    assert reply == {"nanoseconds": 7, "inputs": EVAL["inputs"]}


@pytest.mark.parametrize(
    ("result", "message"), [("x", "a pair"), ("([x, None], x)", "by theta"), ("(x, None)", "by the inputs")]
)
def test_a_mistake_in_vjp_is_explained_and_is_no_rejection(result: str, message: str) -> None:
    error = gradients(result)["error"]
    assert error["kind"] == "failed"
    assert message in error["message"]


def test_gradients_need_a_vjp() -> None:
    reply = exchange("abs", LOAD, {**EVAL, "op": "vjp", "cotangents": [[1.0], [0.5]]}, more="gradients=['theta']")
    assert "a Program with a vjp" in reply["error"]["message"]


def test_what_the_library_prints_is_no_reply() -> None:
    assert exchange("lambda x: (print({}), os.write(1, b'{}'), x)[2]", LOAD, EVAL) == {"outputs": EVAL["inputs"]}


def test_only_run_is_timed() -> None:
    slowly = "lambda x: ticks.append({}) or 2 * x".format
    load = f"ffcheck.Program({slowly(1)}, encode={slowly(100)}, decode={slowly(100)})"
    reply = exchange(load, LOAD, {"op": "time", "id": 1, "batches": [[[1.0]], [[2.0]]], "repeat": 3})
    assert reply["outputs"] == [[[8]], [[16]]]
    assert reply["nanoseconds"] == 6


def test_timed_outputs_survive_overwritten_inputs() -> None:
    load = "lambda x: np.multiply(x, 2, out=x)"
    reply = exchange(load, LOAD, {"op": "time", "id": 1, "batches": [[[1.0]], [[2.0]]], "repeat": 3})
    assert reply["outputs"] == [[[2]], [[4]]]


def test_timed_outputs_survive_a_reused_buffer() -> None:
    load = "lambda x, out=np.zeros((1, 1)): np.negative(x, out=out)"
    reply = exchange(load, LOAD, {"op": "time", "id": 1, "batches": [[[1.0]], [[2.0]]], "repeat": 2})
    assert reply["outputs"] == [[[-1]], [[-2]]]


@pytest.mark.parametrize(
    ("precision", "size"), [("float16", 2), ("bfloat16", 4), ("tf32", 4), ("q8.16", 4), ("q9.16", 8), ("uint8", 1)]
)
def test_a_format_comes_in_an_array_that_holds_it(precision: str, size: int) -> None:
    assert exchange("lambda x: [[x.itemsize]]", LOAD, EVAL, precision=precision) == {"outputs": [[size]]}


def test_a_quantized_network_has_integers_in_and_out() -> None:
    layer = {"weights": [[12, -127]], "weight_scales": [0.5], "biases": [250], "activation": "relu"}
    layers = [{**layer, "output": {"scale": 0.125, "zero_point": 5}}]
    network = {"type": "int8", "input": {"scale": 0.0625, "zero_point": -3}, "layers": layers}
    parts = "*x[0], *l.weights[0], *l.biases, *l.weight_scales, l.input.zero_point, l.output.scale"
    load = f"lambda x: [[{parts}] for l in model.quantized]"
    requests = {**LOAD, "form": "quantized", "network": network}, {**EVAL, "inputs": [[-128, 7]]}
    assert str(exchange(load, *requests, precision="int8")["outputs"]) == "[[-128, 7, 12, -127, 250, 0.5, -3, 0.125]]"
