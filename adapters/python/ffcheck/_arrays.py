"""Turns the protocol's flat rows into tensors, and back."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, Any

from ffcheck._model import Tensor, Unsupported
from ffcheck._protocol import Misuse

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


def with_batch(shape: Sequence[int], rows: int) -> list[int]:
    return [rows if size == -1 else size for size in shape]


def shaped(batch: NDArray[Any], shape: Sequence[int]) -> NDArray[Any]:
    """Gives a batch the model's shape. One of another size stays as it is, for the library to reject."""
    shape = with_batch(shape, len(batch))
    return batch.reshape(shape) if batch.size == math.prod(shape) else batch


def split(batch: NDArray[Any], tensors: list[Tensor]) -> dict[str, NDArray[Any]]:
    """Gives each tensor its columns of a batch."""
    if len(tensors) == 1 or not len(batch):
        return {tensor.name: shaped(batch, tensor.shape) for tensor in tensors}
    sizes = [math.prod(with_batch(tensor.shape, len(batch))) for tensor in tensors]
    if sum(sizes) != batch.size or any(size % len(batch) for size in sizes):
        raise Unsupported("rows of the wrong length cannot be shared out among several tensors")
    parts, start = {}, 0
    for tensor, size in zip(tensors, sizes):
        end = start + size // len(batch)
        parts[tensor.name] = shaped(batch[:, start:end].copy(), tensor.shape)  # some libraries ignore strides
        start = end
    return parts


def join(outputs: Any, tensors: list[Tensor], rows: int) -> list[list[float]]:
    """Joins the flat rows of an array for each tensor."""
    if not isinstance(outputs, (list, tuple)) or len(outputs) != len(tensors):
        raise Misuse(f"want a list of {len(tensors)} arrays, one for each of model.outputs")
    parts = [rows_of(output, tensor.shape, rows) for output, tensor in zip(outputs, tensors)]
    return [list(chain.from_iterable(row)) for row in zip_longest(*parts, fillvalue=())]


def rows_of(output: ArrayLike, shape: Sequence[int], rows: int) -> list[list[float]]:
    """An output that lacks the model's shape is cut along its first axis, so that ffcheck sees the mistake."""
    array = as_array(output)
    if squeezed(array.shape) == squeezed(with_batch(shape, rows)) and rows and array.size % rows == 0:
        array = array.reshape(rows, array.size // rows)
    return as_rows(array) if array.shape != (0,) else []


def squeezed(shape: Iterable[int]) -> list[int]:
    return [size for size in shape if size != 1]


def as_rows(outputs: ArrayLike) -> list[list[float]]:
    import numpy as np

    return [row.ravel().tolist() for row in np.atleast_2d(as_array(outputs))]


def as_gradients(result: Any, declared: Sequence[str]) -> dict[str, Any]:
    """Turns what a vjp returned into its reply."""
    import numpy as np

    if not isinstance(result, (list, tuple)) or len(result) != 2:
        raise Misuse("vjp must return a pair: the gradients by theta and by the inputs")
    theta, inputs = result
    reply: dict[str, Any] = {}
    if "theta" in declared:
        parts = theta if isinstance(theta, (list, tuple)) else [theta]
        reply["theta"] = [x for part in parts for x in as_array(part, "gradients by theta").ravel().tolist()]
    if "inputs" in declared:
        reply["inputs"] = np.atleast_2d(as_array(inputs, "gradients by the inputs")).tolist()
    return reply


def as_integers(rows: list[list[float]]) -> list[list[float]]:
    """Whole numbers are written without a point. Any other stays, so that ffcheck sees the mistake."""
    return [[int(x) if x.is_integer() else x for x in row] for row in rows]


def as_array(values: ArrayLike, what: str = "outputs") -> NDArray[Any]:
    import numpy as np

    if values is None:  # NumPy would read it as NaN
        raise Misuse(f"want an array of {what}, but got None")
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise Misuse(f"want an array of {what}: {error}") from None
