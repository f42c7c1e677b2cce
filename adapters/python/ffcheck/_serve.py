"""Serves a library that takes NumPy arrays."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ffcheck._model import Model, matrix
from ffcheck._protocol import Harness, Loaded, Message, Misuse

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


def unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Program:
    """What `load` returns if the library has a tensor type of its own. A benchmark times only `run`."""

    run: Callable[[Any], Any]
    encode: Callable[[NDArray[Any]], Any] = unchanged
    """Turns a batch into what `run` takes."""
    decode: Callable[[Any], ArrayLike] = unchanged
    """Turns what `run` returned into a row of outputs for each row of inputs."""


def serve(
    load: Callable[[Model], Callable[[NDArray[Any]], ArrayLike] | Program],
    *,
    forms: Iterable[str],
    precision: str,
    activations: Iterable[str],
    rejections: type[Exception] | tuple[type[Exception], ...] | Callable[[Exception], bool] = (),
    **hello: Any,
) -> None:
    """Answers ffcheck's requests on standard input, until they end.

    `load` returns a function from a batch, with a row for each input, to its outputs.
    `rejections` are the errors that the library raises on purpose, or a test for them.
    Every other argument is a field of the protocol's `hello`.
    """
    import numpy  # noqa: F401 - now, so that its absence is not blamed on the first network

    def load_arrays(model: Model, request: Message) -> Loaded:
        loaded = load(model)
        program = loaded if isinstance(loaded, Program) else Program(loaded)
        if not callable(program.run):
            raise Misuse(f"load must return a function or a Program, but returned {type(loaded).__name__}")
        shape = request["input"]["shape"] if model.form == "onnx" else None
        return Loaded(
            lambda rows: program.encode(shaped(matrix(rows, precision), shape)),
            program.run,
            lambda result: as_rows(program.decode(result)),
        )

    def is_rejection(error: Exception) -> bool:
        return isinstance(error, rejections) if isinstance(rejections, (type, tuple)) else rejections(error)

    hello.update(forms=list(forms), precision=precision, activations=list(activations))
    Harness(hello, load_arrays, is_rejection).serve()


def shaped(batch: NDArray[Any], shape: list[int] | None) -> NDArray[Any]:
    """Gives a batch the model's shape. One of another size stays as it is, for the library to reject."""
    if shape is None:
        return batch
    shape = [len(batch) if size == -1 else size for size in shape]
    return batch.reshape(shape) if batch.size == math.prod(shape) else batch


def as_rows(outputs: ArrayLike) -> list[list[float]]:
    import numpy as np

    if outputs is None:  # NumPy would read it as NaN
        raise Misuse("want an array of outputs, but got None")
    try:
        return [row.ravel().tolist() for row in np.atleast_2d(np.asarray(outputs, np.float64))]
    except (TypeError, ValueError) as error:
        raise Misuse(f"want an array of outputs: {error}") from None
