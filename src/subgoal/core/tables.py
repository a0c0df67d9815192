"""Reads a CSV file as people and spreadsheets save it."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, product
from typing import NamedTuple

from subgoal.errors import InputError

Lines = list[tuple[int, str]]
TITLE_LINES = 20
"""The header lies within so many."""
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?P<mark>[,.'’\s])\d{3}(?P<more>((?P=mark)\d{3})*((?!(?P=mark))[,.]\d*)?)")
"""A number that may have a mark between its thousands."""
FRACTION = re.compile(r"[-+−]?\d*([,.])\d+(e[-+]?\d+)?%?", re.IGNORECASE)


def plain_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().lower())


def number_in(text: str, decimal: str) -> float:
    """`decimal` is the table's decimal mark, or empty if that is not known. A ValueError says what is wrong."""
    text = text.strip().replace("−", "-")
    if grouped := GROUPED.fullmatch(text):
        mark = grouped["mark"]
        if mark == "," and not (grouped["more"] or decimal):
            raise ValueError("in which the comma could mark thousands or decimals; write it without a comma")
        if grouped["more"] or mark != (decimal or "."):
            text = text.replace(mark, "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise ValueError("which is not a number") from None


def _decimal_mark(lines: Lines, delimiter: str) -> str:
    """The one that all the numbers which can be read in only one way have."""
    marks = set()
    for cell in chain.from_iterable(csv.reader((line for _, line in lines), delimiter=delimiter)):
        if (grouped := GROUPED.fullmatch(cell.strip())) and grouped["more"]:
            marks |= {",": {"."}, ".": {","}}.get(grouped["mark"], set())
        elif not grouped and (fraction := FRACTION.fullmatch(cell.strip())):
            marks.add(fraction[1])
    return marks.pop() if len(marks) == 1 else ""


class Row(NamedTuple):
    line: int
    cells: dict[str, str]
    decimal: str

    def text(self, name: str) -> str:
        return self.cells.get(name, "").strip()

    def number(self, name: str, percent: bool = False) -> float:
        """With `percent`, that sign may follow."""
        text = self.text(name)
        try:
            if percent and text.endswith("%"):
                return number_in(text[:-1], self.decimal) / 100
            return number_in(text, self.decimal)
        except ValueError as error:
            raise InputError(f"line {self.line}: {name} is {text!r}, {error}") from None


class Table(NamedTuple):
    header: list[str]
    """In lower case, with underscores between words."""
    delimiter: str
    lines: Iterable[tuple[int, str]]
    decimal: str = ""

    @classmethod
    def find(cls, lines: Lines, *columns: str) -> "Table | None":
        """The table whose header, below any title, has one of the columns. NumPy writes a header behind a #."""
        places = range(min(len(lines), TITLE_LINES))
        for place, delimiter in chain(product(places, ",;\t|"), product(places, " ")):
            line = lines[place][1].lstrip("# ")
            names = list(map(plain_name, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])))
            if len(names) > 1 and not set(columns).isdisjoint(names):
                return cls(names, delimiter, lines[place + 1 :], _decimal_mark(lines[place + 1 :], delimiter))
        return None

    def require(self, names: list[str]) -> None:
        for name in names:
            if self.header.count(name) != 1:
                raise InputError(f"the header must have the column {name} once, not {self.header.count(name)} times")

    def rows(self) -> Iterator[Row]:
        return (Row(line, dict(zip(self.header, cells, strict=True)), self.decimal) for line, cells in self.cells())

    def cells(self) -> Iterator[tuple[int, list[str]]]:
        """Of each row that is not empty: the number of its first line, and a cell for each column."""
        width = len(self.header)
        row: list[int] = []

        def texts() -> Iterator[str]:
            """The reader asks for a further line of a row only within quotes. A note may go on, and a row may not."""
            for number, line in self.lines:
                if row and line.count(self.delimiter) >= width - 1:
                    break
                row.append(number)
                yield line + "\n"
            if row:
                raise InputError(f"line {row[0]}: a quote opens and does not close; close it or take it out")

        for cells in csv.reader(texts(), delimiter=self.delimiter, skipinitialspace=True):
            number = row[0]
            row.clear()
            if len(cells) > width and "".join(cells[width:]).strip():
                raise InputError(f"line {number}: {len(cells)} values, but the header has {width}")
            if "".join(cells).strip():
                yield number, cells[:width] + [""] * (width - len(cells))
