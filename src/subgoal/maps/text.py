"""Maps in text: `#` and `.`, or MovingAI's `.map`."""

import re
from pathlib import Path

import numpy as np

from ..core.text import read_lines
from ..errors import InputError

LARGEST_SIDE = 1024
TEXT_CELLS = ".", "#"
MOVINGAI_CELLS = ".GS", "@OTW"  # water can be crossed but not entered, so for a ground robot it is a wall


def read_walls(path: Path) -> np.ndarray:
    """The first line tells the format."""
    lines = [(number, line.strip()) for number, line in read_lines(path)]
    if not lines:
        raise InputError(f"{path} is empty")
    movingai = lines[0][1].lower().startswith("type")
    return _movingai(path, lines) if movingai else _grid(path, lines, len(lines[0][1]), *TEXT_CELLS)


def _movingai(path: Path, lines: list[tuple[int, str]]) -> np.ndarray:
    header = "\n".join(line for _, line in lines[1:4]).lower()
    sizes = {name: int(size) for name, size in re.findall(r"^(height|width)\s+(\d{1,9})$", header, re.MULTILINE)}
    if len(sizes) != 2 or not header.endswith("\nmap"):
        raise InputError(f"{path}: a MovingAI map starts with the lines 'type octile', 'height H', 'width W', 'map'")
    if len(lines) - 4 != sizes["height"]:
        raise InputError(f"{path} has {len(lines) - 4} rows, but its header says {sizes['height']}")
    return _grid(path, lines[4:], sizes["width"], *MOVINGAI_CELLS)


def _grid(path: Path, lines: list[tuple[int, str]], width: int, free: str, wall: str) -> np.ndarray:
    if max(len(lines), width) > LARGEST_SIDE:
        raise InputError(f"{path} is {width}×{len(lines)} cells; the limit is {LARGEST_SIDE} a side")
    for number, line in lines:
        if stray := re.search(f"[^{free}{wall}]", line):
            raise InputError(
                f"{path}, line {number}, column {stray.start() + 1}: {stray[0]!r} is neither "
                f"free ({' '.join(free)}) nor wall ({' '.join(wall)})"
            )
        if len(line) != width:
            raise InputError(f"{path}, line {number}: the map is ragged; this row has {len(line)} cells, not {width}")
    return np.isin([list(line) for _, line in lines], list(wall))
