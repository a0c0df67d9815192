"""Reads a CSV file as people and spreadsheets save it."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from subgoal.errors import InputError

Lines = list[tuple[int, str]]
TITLE_LINES = 20
"""The header lies within so many."""


def plain_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().lower())


class Row(NamedTuple):
    line: int
    cells: dict[str, str]

    def text(self, name: str) -> str:
        return self.cells.get(name, "").strip()

    def number(self, name: str, percent: bool = False) -> float:
        """A comma is a decimal mark. With `percent`, that sign may follow."""
        text = self.text(name).replace(",", ".").replace("−", "-")
        try:
            return float(text[:-1]) / 100 if percent and text.endswith("%") else float(text)
        except ValueError:
            raise InputError(f"line {self.line}: {name} is {self.text(name)!r}, which is not a number") from None


class Table(NamedTuple):
    header: list[str]
    """In lower case, with underscores between words."""
    delimiter: str
    lines: Lines

    @classmethod
    def find(cls, lines: Lines, column: str) -> "Table | None":
        """The table whose header, below any title, has the given column."""
        for place, (_, line) in enumerate(lines[:TITLE_LINES]):
            for delimiter in ",;\t|":
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                names = list(map(plain_name, cells))
                if column in names:
                    return cls(names, delimiter, lines[place + 1 :])
        return None

    def require(self, names: list[str]) -> None:
        for name in names:
            if self.header.count(name) != 1:
                raise InputError(f"the header must have the column {name} once, not {self.header.count(name)} times")

    def rows(self) -> Iterator[Row]:
        """Those that are not empty."""
        reader = csv.reader((line + "\n" for _, line in self.lines), delimiter=self.delimiter, skipinitialspace=True)
        for cells in reader:
            number = self.lines[reader.line_num - 1][0]
            if any(cell.strip() for cell in cells[len(self.header) :]):
                raise InputError(f"line {number}: {len(cells)} values, but the header has {len(self.header)}")
            if any(cell.strip() for cell in cells):
                yield Row(number, dict(zip(self.header, cells, strict=False)))
