"""Logs as a CSV table."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from subgoal.config.tasks import ColumnSettings
from subgoal.core.tables import Table, number_in
from subgoal.errors import InputError
from subgoal.logs.columns import Roles, landmarks_of_a_header
from subgoal.logs.episodes import Source, as_rows, check_size
from subgoal.logs.ordering import from_columns

CHUNK = 10_000
FIRST_LINES = 2000
"""Those in which the header and the decimal mark are looked for."""
WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(["", "na", "n/a", "#n/a", "<na>", "null", "none"], np.nan)


def read_csv(path: Path, given: ColumnSettings) -> Source:
    """A chunk at a time, since as text a table takes many times the room of its numbers."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = ((number, line.rstrip("\n")) for number, line in enumerate(file, 1) if line.strip())
            if (table := Table.find(_first(lines), *landmarks_of_a_header(given))) is None:
                raise InputError(
                    "no header with a column named episode; the columns are episode, obs_0 …, action_0 …, "
                    "or those that --columns.episode, --columns.observation and --columns.action name"
                )
            roles = Roles.of(table.header, given)
            needed = [*roles.numbers, *([roles.time] if given.time else [])]
            numbers, columns = _columns(table._replace(lines=chain(table.lines, lines)), roles, needed)
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it as UTF-8") from None
    except csv.Error as error:
        raise InputError(f"it is no CSV table ({error})") from None
    return from_columns(roles, columns, lambda row: f"line {numbers[row]}", table.header)


def _first(lines: Iterator[tuple[int, str]]) -> list[tuple[int, str]]:
    """Fewer if they are long."""
    first = list(islice(lines, 50))
    return first + list(islice(lines, FIRST_LINES * 100 // max((len(line) for _, line in first), default=1)))


def _columns(table: Table, roles: Roles, needed: Sequence[str | None]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Also returns each row's line. A column that is not `needed` is left out if it holds no numbers."""
    readers: dict[str, Callable[[Sequence[str], Sequence[int]], np.ndarray]] = {
        name: partial(_numbers, name, table.decimal) for name in roles.used
    }
    labels: dict[str, int] = {}
    readers |= {name: partial(_episodes, labels) for name in roles.episode or ()}
    places = {name: place for place, name in enumerate(table.header)}
    parts: dict[str, list[np.ndarray]] = {name: [] for name in readers}
    numbers: list[int] = []
    rows = table.cells()
    while chunk := list(islice(rows, max(min(CHUNK, 100 * CHUNK // len(table.header)), 1))):
        lines, cells = zip(*chunk, strict=True)
        texts = list(zip(*cells, strict=True))
        numbers += lines
        for name in list(parts):
            try:
                parts[name].append(readers[name](texts[places[name]], lines))
                if parts[name][-1].shape[1] != parts[name][0].shape[1]:
                    raise InputError(f"line {lines[0]}: the rows of {name} differ in length")
            except InputError:
                if name in needed or name in (roles.episode or ()):
                    raise
                del parts[name]
        check_size(len(numbers) * sum(parts[name][0].shape[1] for name in roles.numbers))
    return np.array(numbers), {name: np.concatenate(parts.pop(name) or [np.zeros((0, 1))]) for name in list(parts)}


def _episodes(labels: dict[str, int], texts: Sequence[str], lines: Sequence[int]) -> np.ndarray:
    names = [text.strip() for text in texts]
    if "" in names:
        raise InputError(f"line {lines[names.index('')]}: it names no episode")
    return np.array([[labels.setdefault(name, len(labels))] for name in names])


def _numbers(name: str, decimal: str, texts: Sequence[str], lines: Sequence[int]) -> np.ndarray:
    """A cell holds a number, a date with its time, or a list of numbers in brackets."""
    if decimal != ",":
        try:
            return np.array(list(map(float, texts)))[:, None]
        except ValueError:
            pass
    rows = []
    for text, line in zip(texts, lines, strict=True):
        try:
            rows.append(_cell(text.strip(), decimal))
        except ValueError as error:
            raise InputError(f"line {line}: {name} is {text.strip()[:60]!r}, {error}") from None
    width = max(map(len, rows))
    return as_rows(name, [row * width if len(row) == 1 and np.isnan(row[0]) else row for row in rows])


def _cell(text: str, decimal: str) -> list[float]:
    if text.lower() in WORDS:
        return [WORDS[text.lower()]]
    if text[0] + text[-1] == "[]":
        return [_cell(part, ".")[0] for part in re.findall(r"[^\s,\[\]]+", text)]
    if text[4:5] == text[7:8] == "-" and ":" in text:
        return [_seconds(text)]
    return [number_in(text, decimal)]


def _seconds(text: str) -> float:
    """Of a date and time as ISO 8601 has them."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("which is not a number") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
