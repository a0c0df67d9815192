"""Trees of arrays as safetensors. Reading fills a template, so a file supplies numbers and never code."""

import re
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from subgoal.core.trees import Tree, flatten, map_leaves
from subgoal.errors import InputError
from subgoal.runs.migrations.arrays import ADDED_LATER, current

FORMAT = 3


class DamagedError(InputError):
    """A file of arrays is cut short, or is not what was written."""


def check_format(path: Path, version: object) -> None:
    if str(version) in map(str, range(1, FORMAT + 1)):
        return
    if str(version).isdecimal() and str(version) != "0":
        raise InputError(f"{path} has format version {version}, and this subgoal reads up to {FORMAT}; upgrade it")
    raise DamagedError(f"{path} is damaged, or is no file of subgoal's: it states no format version")


def write(path: Path, **trees: Tree) -> None:
    """Straight from the arrays, so that a large replay is never in memory twice."""
    arrays = flatten(**trees)
    sums = {name: _checksum(array) for name, array in arrays.items()}
    try:
        safetensors.numpy.save_file(arrays, path, metadata=sums | {"format": str(FORMAT)})
    except safetensors.SafetensorError as error:
        raise OSError(str(error).rpartition(": ")[2]) from None


def read(path: Path, name: str, template: Tree, optional: Collection[str] = ADDED_LATER) -> Tree:
    """One of the stored trees. Its arrays may differ from the template's only in length, or where that has no width.

    Where the file lacks an array that is `optional`, the template's stays.
    """

    def fill(name: str, leaf: Any) -> Any:
        if name in optional and name not in names:
            return leaf
        array = current(name, get(name), leaf)
        first = 0 if re.search(r"\.(weights|biases)\.\d+$", name) else 1  # a layer is fixed
        widths = zip(array.shape[first:], np.shape(leaf)[first:], strict=False) if not name.endswith("]") else ()
        if array.ndim != np.ndim(leaf) or any(wanted not in (0, width) for width, wanted in widths):
            raise InputError(f"{path} does not fit the run's config: {name} has shape {array.shape}")
        return array.item() if isinstance(leaf, int | float) else array

    with _opened(path) as (names, get):
        return map_leaves(fill, name, template)


def verify(path: Path) -> None:
    with _opened(path) as (names, get):
        for name in names:
            get(name)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[list[str], Callable[[str], np.ndarray]]]:
    """Gives the arrays' names, and a function that reads one."""

    def get(name: str) -> np.ndarray:
        if name not in sums and name not in names:
            raise InputError(f"{path} does not fit the run's config: it has no {name}")
        array = file.get_tensor(name)
        if name in sums and sums[name] != _checksum(array):
            raise DamagedError(f"{path} is damaged: {name} does not match its checksum")
        return array

    try:
        with safetensors.safe_open(path, "numpy") as file:
            sums = file.metadata() or {}
            names = file.keys()
            check_format(path, sums.get("format"))
            yield names, get
    except safetensors.SafetensorError as error:
        raise DamagedError(f"{path} is damaged or cut short: {error}") from None
    except FileNotFoundError:
        raise InputError(f"{path} is missing") from None


def _checksum(array: np.ndarray) -> str:
    return f"{zlib.crc32(array.data, zlib.crc32(f'{array.dtype}{array.shape}'.encode())):08x}"
