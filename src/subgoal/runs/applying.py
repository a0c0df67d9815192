"""Which settings mean something to a run. No setting may be given and then ignored."""

from subgoal.config import Config
from subgoal.config.changes import among
from subgoal.envs.registry import FAMILY_SETTINGS, family_of
from subgoal.methods.registry import METHOD_SETTINGS, method_entry


def refusal(config: Config, name: str) -> str | None:
    """Why a dotted setting does not apply to the run's task, method or parts, if it does not."""
    family = family_of(config.task)
    entry = method_entry(config.method)
    if (among(name, FAMILY_SETTINGS) and not among(name, family.settings)) or name in family.refuses:
        return f"the {name} setting does not apply to {config.task}"
    if among(name, METHOD_SETTINGS) and not among(name, entry.uses):
        section = name.partition(".")[0]
        return _not_for(config, name if any(used.startswith(f"{section}.") for used in entry.uses) else section)
    if among(name, (*entry.refuses, "baseline.kind")):
        return _not_for(config, name)
    if config.map and name in ("maze.size", "maze.removed"):
        return f"{name} is for a generated maze, and does not apply to a map"
    if name == "agent.options" and ":" not in config.agent.kind:
        return "agent.options are for an agent of your own; name it with agent.kind"
    if name == "planner.untravelled_cost" and family.mapped and config.collision_query:
        return f"{name} is for a task with no map, and does not apply to {config.task}"
    if name == "planner.room" and not (family.mapped and config.collision_query):
        return f"{name} is for search on a map, and this run has none"
    return None


def _not_for(config: Config, name: str) -> str:
    fix = f"; it is for --method {Config.method}" if method_entry(config.method).steers and name != "baseline" else ""
    return f"the {name} setting does not apply to {config.method}{fix}"
