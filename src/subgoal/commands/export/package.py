"""Copies the modules that act into an export, as they are, so that it plans and follows with the very same code.

They import each other by relative names, and anything else of ours only for the type checker.
"""

import ast
from importlib.resources import files
from importlib.util import resolve_name
from pathlib import Path

PACKAGE = "subgoal_runtime"
WITHOUT_SCIPY = {"subgoal.core.search": "subgoal.runtime.search"}


def copy_package(folder: Path, *modules: str) -> None:
    """With these modules of ours, and all that they import."""
    (folder / "runner.py").write_bytes(_source("subgoal.commands.export.entry"))
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if not (path := folder / PACKAGE / _path(module)).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(source := _source(WITHOUT_SCIPY.get(module, module)))
            imports = [node for node in ast.parse(source).body if isinstance(node, ast.ImportFrom) and node.level]
            waiting += [
                resolve_name("." * node.level + str(node.module), module.rpartition(".")[0]) for node in imports
            ]


def _path(module: str) -> str:
    return module.removeprefix("subgoal.").replace(".", "/") + ".py"


def _source(module: str) -> bytes:
    return files("subgoal").joinpath(_path(module)).read_bytes()
