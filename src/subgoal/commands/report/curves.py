"""Reads other libraries' curves."""

import csv
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from subgoal.commands.report.records import Record
from subgoal.core.tables import Row, Table
from subgoal.core.text import read_lines
from subgoal.errors import InputError

COLUMNS = ["method", "task", "seed", "env_steps", "success_rate"]


def read_curves(path: Path) -> list[Record]:
    """A CSV file with `COLUMNS`, and perhaps seconds."""
    lines = read_lines(path)
    curves: dict[tuple[str, ...], dict[float, tuple[float, float, float]]] = defaultdict(dict)
    spellings: dict[str, str] = {}

    def spelled(name: str) -> str:
        """As it first was, so that a slip of case does not split a curve."""
        return spellings.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)

    try:
        if (table := Table.find(lines, "success_rate")) is None:
            raise InputError(f"expected a CSV with the header {','.join(COLUMNS)}")
        table.require(COLUMNS)
        for row in table.rows():
            key = (spelled(row.text("method")), spelled(row.text("task")), row.text("seed").removesuffix(".0"))
            point = _point(row)
            if not all(key):
                raise InputError(f"line {row.line}: {COLUMNS[key.index('')]} is empty")
            if curves[key].setdefault(point[0], point)[2] != point[2]:
                raise InputError(f"line {row.line}: this run already has another success rate at {point[0]:,.0f} steps")
        if not curves:
            raise InputError("it holds no curve")
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None
    return list(_outside_records(path, curves))


def _outside_records(
    path: Path, curves: dict[tuple[str, ...], dict[float, tuple[float, float, float]]]
) -> Iterator[Record]:
    for (method, task, seed), points in curves.items():
        curve = np.array(sorted(points.values()))
        results = {"success_rate": curve[-1, 2], "env_steps": curve[-1, 0], "train_seconds": curve[-1, 1]}
        marks = ["from a CSV file: its test tasks and its machine are not known"]
        yield Record(path.name, method, task, seed, curve, f"{curve[-1, 0]:,.0f} steps", results=results, marks=marks)


def _point(row: Row) -> tuple[float, float, float]:
    grouped = re.fullmatch(r"[1-9]\d{0,2}(?:([,.'\s])\d{3})(?:\1\d{3})*", row.text("env_steps"))  # steps are whole
    steps = float(re.sub(r"\D", "", grouped[0])) if grouped else row.number("env_steps")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", row.text("seconds")):
        raise InputError(
            f"line {row.line}: the comma in {row.text('seconds')} seconds could mean two things; leave it out"
        )
    seconds = row.number("seconds") if row.text("seconds") else np.nan
    success = row.number("success_rate", percent=True)
    if not 0 <= success <= 1:
        raise InputError(f"line {row.line}: success_rate must be from 0 to 1, or carry a % sign; it is {success:g}")
    if not 0 <= steps < 1e15 or seconds < 0 or seconds > 1e15:
        raise InputError(f"line {row.line}: env_steps and seconds must be finite and not negative")
    return steps, seconds, success
