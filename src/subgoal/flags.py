"""Reads a command's flags with tyro."""

import contextlib
import io
import re
from itertools import pairwise
from typing import Any

import tyro

from subgoal.config import Config
from subgoal.errors import InputError
from subgoal.settings import configure

PARTS = "cost", "planner", "curriculum"
SWITCH = re.compile(r"--(json|(no-)?(free-grey|collision-query)|baseline\.(no-)?first)$")


def preset_named(flags: list[str]) -> Config:
    """The task, the method, the preset, a run to reuse and the parts decide which flags exist and their defaults."""
    words = [word for flag in flags for word in (flag.split("=", 1) if flag.startswith("--") else [flag])]
    given = dict(pairwise(words))
    loose = (word for before, word in pairwise(["", *words]) if not before.startswith("--") or SWITCH.match(before))
    task = next((word for word in loose if not word.startswith("-")), Config.task)
    parts: Any = {part: {"kind": given[f"--{part}.kind"]} for part in PARTS if f"--{part}.kind" in given}
    return configure(
        task,
        given.get("--preset", Config.preset),
        given.get("--method", Config.method),
        from_run=given.get("--from"),
        **parts,
    )


def parse_flags(command: Any, name: str, flags: list[str], default: Any) -> Any:
    markers: Any = tyro.conf.AvoidSubcommands, tyro.conf.PositionalMetavarFromFieldName
    with contextlib.redirect_stderr(io.StringIO()) as complaint:
        try:
            return tyro.cli(command, prog=name, args=flags, default=default, config=markers)
        except SystemExit as stop:
            if not stop.code:
                raise
    raise InputError(_one_line(complaint.getvalue()))


def _one_line(box: str) -> str:
    """The cause, out of the box that tyro draws round it."""
    plain = re.sub(r"\x1b\[[\d;]*m|[│|](?=\s|$)", "", box).split("\n", 1)[-1]  # less colours, sides and title
    cause = " ".join(next((part for part in re.split(r"[─-]{5,}", plain) if part.strip()), "").split())
    return re.sub(r"no type matching \{None\}\|(\w+) could be instantiated from \[(.*?)\].*", r"\2 is no \1", cause)
