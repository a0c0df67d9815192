"""Writing a file so that a crash or a full disk loses nothing."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from subgoal.errors import RunError

PARTIAL = ".partial"


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Names the file and the cause, such as a full disk, where writing fails."""
    try:
        yield
    except OSError as error:
        raise RunError(f"cannot write {path}: {error.strerror or error}; what was saved before still stands") from None


@contextmanager
def replacing(path: Path, keep_as: Path | None = None) -> Iterator[Path]:
    """Gives a draft to write. A crash at any moment leaves the old file or the new one.

    The draft has a folder to itself, since safetensors writes beside it under a random name, for its owner only.
    """
    scratch = path.with_name(path.name + PARTIAL)
    try:
        with writing(path):
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            (draft := scratch / path.name).touch()
            mode = draft.stat().st_mode
            yield draft
            draft.chmod(mode)
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            if keep_as and path.exists():
                path.replace(keep_as)
            draft.replace(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
