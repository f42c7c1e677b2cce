"""Serves a library that takes NumPy arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from time import perf_counter_ns
from typing import Any

from ffcheck._arrays import as_gradients, as_integers, as_rows, join, shaped, split
from ffcheck._model import Model, matrix
from ffcheck._protocol import Harness, Loaded, Message, Misuse


def unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Program:
    """What `load` returns if the library has a tensor type of its own, or gradients.

    A benchmark times only `run` and `vjp`.
    """

    run: Callable[[Any], Any]
    encode: Callable[[Any], Any] = unchanged
    """Turns a batch into what `run` takes."""
    decode: Callable[[Any], Any] = unchanged
    """Turns what `run` returned into a row of outputs for each row of inputs."""
    vjp: Callable[[Any, Any], tuple[Any, Any]] | None = None
    """For `gradients`: from arrays of inputs and cotangents to the gradients by theta and by the inputs.

    That by theta is an array, or a list of arrays to flatten and join. `encode` and `decode` are not applied.
    """


def serve(
    load: Callable[[Model], Callable[[Any], Any] | Program],
    *,
    forms: Iterable[str],
    precision: str,
    activations: Iterable[str],
    rejections: type[Exception] | tuple[type[Exception], ...] | Callable[[Exception], bool] = (),
    **hello: Any,
) -> None:
    """Answers ffcheck's requests on standard input, until they end.

    `load` returns a function from a batch, with a row for each input, to its outputs.
    With `tensors=True`, that of an ONNX model takes a dictionary of arrays by name, and returns a list of arrays.
    `rejections` are the errors that the library raises on purpose, or a test for them.
    Every other argument is a field of the protocol's `hello`.
    """
    import numpy  # noqa: F401 - now, so that its absence is not blamed on the first network

    gradients = hello.get("gradients", ())

    def load_arrays(model: Model, request: Message) -> Loaded:
        loaded = load(model)
        program = loaded if isinstance(loaded, Program) else Program(loaded)
        if not callable(program.run):
            raise Misuse(f"load must return a function or a Program, but returned {type(loaded).__name__}")
        has_tensors = model.form == "onnx" and hello.get("tensors")
        shape = request.get("input", {}).get("shape")

        def read(rows: list[list[float]]) -> Any:
            batch = matrix(rows, precision)
            if has_tensors:
                return program.encode(split(batch, model.inputs))
            return program.encode(batch if shape is None else shaped(batch, shape))

        def write(result: Any, rows: int) -> list[list[float]]:
            outputs = program.decode(result)
            answer = join(outputs, model.outputs, rows) if has_tensors else as_rows(outputs)
            return as_integers(answer) if precision in ("int8", "uint8") else answer

        def vjp(rows: list[list[float]], cotangents: list[list[float]]) -> Message:
            if program.vjp is None:
                raise Misuse("gradients are declared, so load must return a Program with a vjp")
            arrays = matrix(rows, precision), matrix(cotangents, precision)
            start = perf_counter_ns()
            result = program.vjp(*arrays)
            elapsed = perf_counter_ns() - start
            return {"nanoseconds": elapsed, **as_gradients(result, gradients)}

        return Loaded(read, program.run, write, vjp)

    def is_rejection(error: Exception) -> bool:
        return isinstance(error, rejections) if isinstance(rejections, (type, tuple)) else rejections(error)

    hello.update(forms=list(forms), precision=precision, activations=list(activations))
    Harness(hello, load_arrays, is_rejection).serve()
