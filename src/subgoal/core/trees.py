"""Trees of arrays, without JAX, which a policy must load without."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Tree = Any
"""Arrays and numbers, in any nest of dataclasses, tuples, lists and dicts."""


def map_leaves(function: Callable[[str, Any], Any], name: str, tree: Tree) -> Tree:
    """Calls a function with the path and the value of each leaf."""
    if isinstance(tree, dict):
        return {key: map_leaves(function, f"{name}[{key}]", tree[key]) for key in tree}
    if dataclasses.is_dataclass(tree):
        fields = [field.name for field in dataclasses.fields(tree)]
    elif hasattr(tree, "_fields"):
        fields = tree._fields
    elif isinstance(tree, list | tuple):
        return type(tree)(map_leaves(function, f"{name}.{number}", item) for number, item in enumerate(tree))
    else:
        return function(name, tree)
    build: Callable[..., Tree] = type(tree)
    return build(*(map_leaves(function, f"{name}.{field}", getattr(tree, field)) for field in fields))


def flatten(**trees: Tree) -> dict[str, np.ndarray]:
    arrays: dict[str, np.ndarray] = {}

    def keep(name: str, leaf: ArrayLike) -> None:
        arrays[name] = np.asarray(leaf, order="C")

    for name, tree in trees.items():
        map_leaves(keep, name, tree)
    return arrays
