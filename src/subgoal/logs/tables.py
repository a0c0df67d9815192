"""Logs as a table, with a row for each step: episode, obs_0 …, action_0 …."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from subgoal.core.extras import require
from subgoal.core.tables import TITLE_LINES, Row, Table, plain_name
from subgoal.errors import InputError
from subgoal.logs.episodes import Logs, Source, as_rows, check_size

CHUNK = 10_000


class Layout(NamedTuple):
    """Where the header has each column."""

    header: list[str]
    episode: int
    observations: list[int]
    actions: list[int]

    @classmethod
    def of(cls, header: list[str]) -> "Layout":
        Table(header, ",", []).require(["episode"])
        return cls(header, header.index("episode"), _numbered(header, "obs"), _numbered(header, "action"))

    @property
    def numbers(self) -> list[int]:
        return self.observations + self.actions

    def source(self, labels: np.ndarray, values: np.ndarray, where: Callable[[int], str]) -> Source:
        """`labels` number the episodes' names, and `values` are the columns of `numbers`."""
        last = np.append(labels[1:] != labels[:-1], True)[: len(labels)]
        firsts = np.flatnonzero(np.roll(last, 1))
        if len(again := np.setdiff1d(np.arange(len(firsts)), np.unique(labels[firsts], return_index=True)[1])):
            raise InputError(
                f"{where(firsts[again[0]])}: its episode had ended before; keep an episode's rows together"
            )
        observations, actions = np.split(values, [len(self.observations)], 1)
        logs = Logs(as_rows("obs", observations), observations[:, :0], as_rows("action", actions), last)
        used = {self.episode, *self.numbers}
        return Source(logs, where, [name for place, name in enumerate(self.header) if place not in used and name])


def _numbered(header: list[str], stem: str) -> list[int]:
    found = sorted(
        (int(match[1]), place)
        for place, name in enumerate(header)
        if (match := re.fullmatch(rf"{stem}_?([0-9]{{1,9}})", name))
    )
    for wanted in range(max(len(found), 1)):
        if (count := sum(number == wanted for number, _ in found)) != 1:
            raise InputError(f"the header must have the column {stem}_{wanted} once, not {count} times")
    return [place for _, place in found]


def read_csv(path: Path) -> Source:
    """A chunk at a time, since as text a table takes many times the room of its numbers."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = ((number, line.rstrip("\n")) for number, line in enumerate(file, 1) if line.strip())
            if (table := Table.find(list(islice(lines, TITLE_LINES)), "episode")) is None:
                raise InputError("no header with a column named episode; the columns are episode, obs_0 …, action_0 …")
            layout = Layout.of(table.header)
            chunks = list(_chunks(table, layout, chain(table.lines, lines)))
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it as UTF-8") from None
    except csv.Error as error:
        raise InputError(f"it is no CSV table ({error})") from None
    numbers, labels, values = map(np.concatenate, zip(*chunks, strict=True))
    return layout.source(labels, values, lambda row: f"line {numbers[row]}")


def _chunks(table: Table, layout: Layout, lines: Iterator[tuple[int, str]]) -> Iterator[tuple[np.ndarray, ...]]:
    """Each has its rows' line numbers, their episodes' numbers and their values."""
    names = [table.header[place] for place in layout.numbers]
    episodes: dict[str, int] = {}
    read = 0
    yield np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros((0, len(names)), np.float32)
    while chunk := list(islice(lines, CHUNK)):
        rows = list(table._replace(lines=chunk).rows())
        check_size(read := read + len(rows) * len(names))
        if nameless := [row for row in rows if not row.text("episode")]:
            raise InputError(f"line {nameless[0].line}: it names no episode")
        labels = [episodes.setdefault(row.text("episode"), len(episodes)) for row in rows]
        values = as_rows("the table", np.reshape([_values(row, names) for row in rows], (-1, len(names))))
        yield np.array([row.line for row in rows], np.int32), np.array(labels, np.int32), values


def _values(row: Row, names: list[str]) -> list[float]:
    try:
        return [float(row.cells[name]) for name in names]
    except (KeyError, ValueError):
        return [row.number(name) if row.text(name) else np.nan for name in names]


def read_parquet(path: Path) -> Source:
    arrow, parquet = require("pyarrow"), require("pyarrow.parquet")
    try:
        with parquet.ParquetFile(path) as file:
            names = file.schema_arrow.names
            layout = Layout.of(list(map(plain_name, names)))
            check_size(file.metadata.num_rows * len(layout.numbers))
            values = np.empty((file.metadata.num_rows, len(layout.numbers)), np.float32)
            for number, place in enumerate(layout.numbers):
                column = file.read([names[place]])[0].to_numpy()
                values[:, number : number + 1] = as_rows(names[place], column)
            episodes = file.read([names[layout.episode]])[0].cast(arrow.string()).combine_chunks()
    except arrow.ArrowException as error:
        raise InputError(f"it is damaged, or is no Parquet file ({error})") from None
    if episodes.null_count:
        raise InputError(f"row {episodes.is_null().index(True).as_py():,}: it names no episode")
    return layout.source(episodes.dictionary_encode().indices.to_numpy(), values, "row {:,}".format)
