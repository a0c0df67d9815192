"""Reads a command's flags with tyro."""

import contextlib
import io
import re
from itertools import pairwise
from typing import Any

import tyro

from subgoal.config import Config
from subgoal.errors import InputError
from subgoal.presets import preset_for


def preset_named(flags: list[str]) -> Config:
    """The task and the preset decide which flags exist and their defaults, so they are picked out first."""
    presets = re.findall(r"(?:^| )--preset[ =](\S+)", " ".join(flags))
    loose = (flag for before, flag in pairwise(["", *flags]) if not re.fullmatch(r"--(?!json)[^=]+", before))
    task = next((flag for flag in loose if not flag.startswith("-")), Config.task)
    return preset_for(task, presets[-1] if presets else Config.preset)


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
