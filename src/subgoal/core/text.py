"""Reads a user's text file, and makes their text safe to print."""

import re
from pathlib import Path

from ..errors import InputError

LARGEST_FILE = 8 * 2**20


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    if len(text) > LARGEST_FILE:
        raise InputError(f"{path} is larger than the limit of {LARGEST_FILE // 2**20} MiB")
    return text


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines of a user's file that are not blank, each with its number."""
    return [(number, line.rstrip()) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip()]


def printable(text: str) -> str:
    """With what a terminal would obey written out as an escape. Lines stay lines."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", lambda code: ascii(code[0])[1:-1], text)
