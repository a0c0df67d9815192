"""Reads a command's flags with tyro."""

import contextlib
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import field, fields, is_dataclass, make_dataclass
from typing import Any, TypeVar, get_args, get_type_hints

import tyro

from subgoal.errors import InputError

Flags = TypeVar("Flags")


def setting_of(flag: str) -> str:
    """The dotted name of what a flag sets."""
    name = re.sub(r"(^|\.)no_", r"\1", flag.removeprefix("--").partition("=")[0].replace("-", "_"))
    return "from_run" if name == "from" else name


def switches(kind: Any, prefix: str = "") -> Iterator[str]:
    """The dotted names of the settings whose flags take no value."""
    if kind is bool:
        yield prefix.rstrip(".")
    elif is_dataclass(kind):
        for name, inner in get_type_hints(kind).items():
            yield from switches(inner, f"{prefix}{name}.")
    else:
        for choice in filter(is_dataclass, get_args(kind)):
            yield from switches(choice, prefix)


def showing(value: Any, shown: Callable[[str], bool], prefix: str = "") -> Any:
    """A copy of some settings, of a class whose help has only those with a dotted name that is `shown`."""
    hints = get_type_hints(type(value), include_extras=True)
    values = {each.name: getattr(value, each.name) for each in fields(value)}
    hidden: Any = tyro.conf.Suppress
    changed = {}
    for name, own in values.items():
        if is_dataclass(own) and any(shown(f"{prefix}{name}.{each.name}") for each in fields(own)):
            values[name] = showing(own, shown, f"{prefix}{name}.")
            changed[name] = type(values[name])
        elif is_dataclass(own) or not shown(prefix + name):
            changed[name] = hidden[hints[name]]
    overrides = [(name, hint, field(default=values[name])) for name, hint in changed.items()]
    namespace = {"__doc__": type(value).__doc__}
    return make_dataclass("Shown", overrides, bases=(type(value),), namespace=namespace, frozen=True, kw_only=True)(
        **values
    )


def parse_flags(command: type[Flags], name: str, flags: list[str], default: Any = tyro.MISSING_NONPROP) -> Flags:
    markers: Any = tyro.conf.AvoidSubcommands, tyro.conf.PositionalMetavarFromFieldName
    with contextlib.redirect_stderr(io.StringIO()) as complaint:
        try:
            return tyro.cli(command, prog=f"subgoal {name}", args=flags, default=default, config=markers)
        except SystemExit as stop:
            if not stop.code:
                raise
    raise InputError(_one_line(complaint.getvalue()))


def _one_line(box: str) -> str:
    """The cause, out of the box that tyro draws round it."""
    plain = re.sub(r"\x1b\[[\d;]*m|[│|](?=\s|$)", "", box).split("\n", 1)[-1]  # less colours, sides and title
    cause = " ".join(next((part for part in re.split(r"[─-]{5,}", plain) if part.strip()), "").split())
    cause = re.sub(r"invalid literal for int\(\) with base 10: ('.*?').*", r"\1 is no int", cause)
    return re.sub(r"no type matching \{None\}\|(\w+) could be instantiated from \[(.*?)\].*", r"\2 is no \1", cause)
