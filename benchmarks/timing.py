"""Times a Python process as a whole."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[1] / "src"
Figures = dict[str, Any]


def timed(arguments: list[str | Path], source: Path = SOURCE, folder: str | None = None, cold: bool = False) -> Figures:
    """What the process prints, with its exit status, wall seconds and peak memory. If `cold` it compiles anew."""
    env = os.environ | {"PYTHONPATH": str(source.resolve()), "JAX_ENABLE_COMPILATION_CACHE": str(not cold)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    began = time.monotonic()
    with subprocess.Popen([sys.executable, *arguments], cwd=folder, env=env, **pipes) as child:
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    figures = json.loads(printed) if printed.startswith("{") else {"printed": printed}
    return figures | {"exit": status, "seconds": time.monotonic() - began, "mebibytes": usage.ru_maxrss / 1024}


def recorded(record: Path, arguments: list[str | Path], source: Path = SOURCE, cold: bool = False) -> Figures:
    """`timed`, unless the file `record` has its figures already."""
    if not record.exists():
        figures = timed(arguments, source, cold=cold)
        if figures["exit"]:
            sys.exit(f"{record.stem} failed")
        record.write_text(json.dumps(figures))
    return json.loads(record.read_text(), parse_float=lambda text: round(float(text), 3))
