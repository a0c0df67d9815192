"""Trees of arrays as safetensors. Reading fills a template, so a file supplies numbers and never code."""

import dataclasses
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from subgoal.errors import InputError

FORMAT = 1


class DamagedError(InputError):
    """A file of arrays is cut short, or is not what was written."""


def check_format(path: Path, version: object) -> None:
    if str(version) == str(FORMAT):
        return
    if str(version).isdecimal() and str(version) != "0":
        raise InputError(f"{path} has format version {version}, and this subgoal reads up to {FORMAT}; upgrade it")
    raise DamagedError(f"{path} is damaged, or is no file of subgoal's: it states no format version")


def write(path: Path, **trees: Any) -> None:
    """Straight from the arrays, so that a large replay is never in memory twice."""
    arrays = flatten(**trees)
    sums = {name: _checksum(array) for name, array in arrays.items()}
    try:
        safetensors.numpy.save_file(arrays, path, metadata=sums | {"format": str(FORMAT)})
    except safetensors.SafetensorError as error:
        raise OSError(str(error).rpartition(": ")[2]) from None


def flatten(**trees: Any) -> dict[str, np.ndarray]:
    arrays: dict[str, np.ndarray] = {}

    def keep(name: str, leaf: Any) -> None:
        arrays[name] = np.asarray(leaf, order="C")

    for name, tree in trees.items():
        _map_leaves(keep, name, tree)
    return arrays


def read(path: Path, name: str, template: Any) -> Any:
    """One of the stored trees. Its arrays may differ from the template's only in length, or where that has no width."""

    def fill(name: str, leaf: Any) -> Any:
        array, first = get(name), 0 if re.search(r"\.(weights|biases)\.\d+$", name) else 1  # a layer is fixed
        widths = zip(array.shape[first:], np.shape(leaf)[first:], strict=False) if not name.endswith("]") else ()
        if array.ndim != np.ndim(leaf) or any(wanted not in (0, width) for width, wanted in widths):
            raise InputError(f"{path} does not fit the run's config: {name} has shape {array.shape}")
        return array.item() if isinstance(leaf, int | float) else array

    with _opened(path) as (_, get):
        return _map_leaves(fill, name, template)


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
            sums, names = file.metadata() or {}, file.keys()
            check_format(path, sums.get("format"))
            yield names, get
    except safetensors.SafetensorError as error:
        raise DamagedError(f"{path} is damaged or cut short: {error}") from None
    except FileNotFoundError:
        raise InputError(f"{path} is missing") from None


def _checksum(array: np.ndarray) -> str:
    return f"{zlib.crc32(array.data, zlib.crc32(f'{array.dtype}{array.shape}'.encode())):08x}"


def _map_leaves(function: Callable[[str, Any], Any], name: str, tree: Any) -> Any:
    """Like `jax.tree.map_with_path`, which a policy must load without."""
    if isinstance(tree, dict):  # a user's own state, whose arrays may change in every size
        return {key: function(f"{name}[{key}]", tree[key]) for key in tree}
    if dataclasses.is_dataclass(tree):
        fields = [field.name for field in dataclasses.fields(tree)]
    elif hasattr(tree, "_fields"):
        fields = tree._fields
    elif isinstance(tree, list | tuple):
        return type(tree)(_map_leaves(function, f"{name}.{number}", item) for number, item in enumerate(tree))
    else:
        return function(name, tree)
    build: Any = type(tree)
    return build(*(_map_leaves(function, f"{name}.{field}", getattr(tree, field)) for field in fields))
