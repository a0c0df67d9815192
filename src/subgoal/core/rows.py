"""Named tuples of arrays whose first axis is the row."""

from typing import Any, TypeVar

import numpy as np

Rows = TypeVar("Rows", bound=tuple)


def take(rows: Rows, index: Any) -> Rows:
    if isinstance(index, np.ndarray) and index.dtype.kind == "i":  # several times quicker than indexing
        return type(rows)(*(column.take(index, 0) for column in rows))
    columns: Any = [None if column is None else column[index] for column in rows]
    return type(rows)(*columns)


def join(parts: list[Rows]) -> Rows:
    return type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))


def put(rows: Rows, index: np.ndarray | slice, new: Rows) -> None:
    for column, values in zip(rows, new, strict=True):
        column[index] = values
