"""Settings as plain values, and changes to them. A preset, a family's defaults and a user's flags are all changes."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from subgoal.config import Config, parse
from subgoal.config.parts import StepCostSettings
from subgoal.errors import InputError

Changes = dict[str, Any]
"""Settings by name. Those of a section come as a dict: `{"agent": {"width": 64}}`."""
WALL_CHARGES = "margin", "squeeze"
"""They belong to the robot, and so outlast a swap of the cost model."""
RENAMED = {"curriculum.lesson_every": "curriculum.update_every", "planner.doubt": "planner.untravelled_cost"}
"""The names that settings had in format 2. Giving one is refused with its new name."""
REMOVED = {
    "planner.queries": "search alone makes the plan, and planner.room pulls it taut",
    "planner.slack": "search alone makes the plan",
}
"""The settings that format 2 had besides, and why each is gone."""


def refuse_retired(names: Iterable[str]) -> None:
    for name in names:
        if name in RENAMED:
            raise InputError(f"the {name} setting is now called {RENAMED[name]}")
        if name in REMOVED:
            raise InputError(f"the {name} setting is gone: {REMOVED[name]}")


def overlaid(config: Config, *layers: Changes) -> Config:
    """A section changes in part, unless it is given another kind."""
    values = asdict(config)
    for layer in layers:
        for name, value in layer.items():
            section = values.get(name)
            if isinstance(section, dict) and isinstance(value, dict):
                value = _kept(name, section, value.get("kind")) | value
            values[name] = value
    return parse(values, Config)


def _kept(name: str, section: Changes, kind: str | None) -> Changes:
    if name == "agent" or kind in (None, section.get("kind")):  # every agent has the same settings
        return section
    if kind == StepCostSettings.kind:
        return {}
    return {charge: section[charge] for charge in WALL_CHARGES if charge in section}


def dotted(values: Changes) -> Changes:
    """With names such as agent.width."""
    flat: Changes = {}
    for name, value in values.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{key}": inner for key, inner in value.items()}
        else:
            flat[name] = value
    return flat


def nested(flat: Changes) -> Changes:
    """Undoes `dotted`. A part that is named beside its settings has that name as its kind."""
    values: Changes = {}
    for name, value in sorted(flat.items()):
        section, _, key = name.partition(".")
        if key:
            known = values.get(section, {})
            value = (known if isinstance(known, dict) else {"kind": known}) | {key: value}
        values[section] = value
    return values


def differences(config: Config, usual: Config) -> Changes:
    """The dotted settings in which a config differs from another."""
    others = dotted(asdict(usual))
    return {name: value for name, value in dotted(asdict(config)).items() if value != others.get(name)}


def among(name: str, names: Iterable[str]) -> bool:
    """Whether a dotted name, or its section, is listed."""
    return not {name, name.partition(".")[0]}.isdisjoint(names)
