"""Checks and measures an environment, and decides the settings that follow from that."""

from collections.abc import Callable
from dataclasses import asdict, replace

import numpy as np

from subgoal.config import Config
from subgoal.config.changes import Changes, among, dotted, nested, overlaid
from subgoal.config.parts import LandmarkPlannerSettings
from subgoal.core.things import named
from subgoal.core.values import WIDE
from subgoal.envs.family import Report, Source
from subgoal.envs.gym.contract import examine
from subgoal.envs.gym.flat import PROBING_STEPS, distant_columns
from subgoal.envs.gym.maker import Maker
from subgoal.envs.gym.measure import SUBTASK_STEPS, describe, measure
from subgoal.envs.gym.measures import Measures
from subgoal.envs.gym.subject import USUAL_STEP_LIMIT, FlatError, Subject
from subgoal.envs.gym.things.deciding import NOTHING_MOVES
from subgoal.errors import InputError, SimulatorError
from subgoal.policy.parts import directed

TRIAL_STEPS = 2400
MEASURING_STREAM = 4
SEEKING_ENTROPY = 0.1
FEW_NUMBERS, MOST_CELLS = 3, 4000
"""Robots can visit all of the goals if those have this few numbers, or else fill at most this many cells."""
WIDE_REPLAY = 500_000
SKILL = {"agent.width": 256, "agent.batch": 256, "final_rate": 0.02}
"""The defaults over things."""
TWINS = {
    "gym.goal_scale": ("gym.tolerance",),
    "gym.instances": ("curriculum.robots", "baseline.robots"),
    "gym.patience": ("subtask.patience",),
    "gym.landmarks": ("planner.spacing",),
}
"""Settings that say the same thing in two ways."""
NOT_OVER_PLACES = (
    *("curriculum.driven", "curriculum.mastery", "curriculum.update_every"),
    *("planner.links", "planner.leaf_cost", "subtask.replan"),
)


Measuring = Callable[[Subject, Config, Report, np.random.Generator], Measures]


def by_first_rollouts(subject: Subject, config: Config, report: Report, rng: np.random.Generator) -> Measures:
    if config.goal_columns and not subject.flat:
        raise InputError("goal_columns is for flat observations or logs, and this environment names its own goals")
    steps = int(np.clip(config.steps // 20, 20, TRIAL_STEPS))
    findings = examine(subject, report, steps, subject.step_limit or USUAL_STEP_LIMIT, rng)
    return measure(subject, findings, config, rng)


def measured(
    config: Config, source: Source, report: Report, measuring: Measuring = by_first_rollouts, flat: Config | None = None
) -> tuple[Config, Measures, Subject]:
    """Returns the settings in force first. Raises InputError if the environment cannot be trained on.

    `flat` has the settings that name the goal of a flat observation, if the config does not.
    """
    config = _without_twins(config)
    rng = np.random.default_rng([0, MEASURING_STREAM])  # not the run's seed, or two seeds could be two methods
    try:
        subject = Subject(Maker.of(source, flat or config), config.success_key)
    except FlatError as error:
        with Maker.of(source, config)() as env:
            config = replace(config, goal_columns=distant_columns(env) or None)
        if not config.goal_columns:
            raise InputError(f"{NOTHING_MOVES}; and {error}" if config.data else str(error)) from None
        report.notes.append(
            f"The goal is {named(config.goal_numbers or ())}, in which goals lie far off  (--goal-columns)"
        )
        subject = Subject(Maker.of(source, config), config.success_key)
        subject.steps_taken += PROBING_STEPS
    try:
        measures = measuring(subject, config, report, rng)
    except (InputError, SimulatorError) as error:
        subject.copies.close()
        raise InputError(str(error)) from error
    follow = _following(config, measures) | _replay(config, measures)
    _check_places(in_force(config, measures), measures)
    report.notes += describe(measures)
    given = dotted(asdict(config))
    report.notes += [
        f"So {name} is {value:.3g}  (--{name})" if isinstance(value, float) else f"So {name} is {value}  (--{name})"
        for name, value in follow.items()
        if value != given[name] and not measures.of_things
    ]
    return overlaid(in_force(config, measures), nested(_replay(config, measures))), measures, subject


def in_force(config: Config, measures: Measures) -> Config:
    decided = _following(config, measures) | {
        "gym.object_goal": measures.object_goal,
        "gym.action_share": measures.action_share,
        "gym.patience": measures.patience,
        "gym.step_limit": measures.step_limit,
        "gym.instances": measures.instances,
        "subtask.patience": measures.patience,
        "planner.spacing": measures.spacing,
        "curriculum.robots": measures.instances,
        "baseline.robots": measures.instances,
    }
    given = dotted(asdict(config))
    return overlaid(config, nested({name: value for name, value in decided.items() if name in given}))


def _following(config: Config, measures: Measures) -> Changes:
    """The method's defaults that a measure changes. What the user gave stays."""
    if measures.of_things:
        return _over_things(config, measures)
    changes: Changes = {}
    if isinstance(config.planner, LandmarkPlannerSettings):
        if config.planner.directed is None:
            # Landmarks do better with an object to move, with a robot that falls, and with too many cells to visit.
            plain = not (measures.context_low or measures.object_goal or measures.action_share < 1)
            plain = (plain and _can_be_covered(measures)) or config.data is not None
            changes["planner.directed"] = plain and config.baseline is None and config.curriculum.kind == "roaming"
        changes["planner.reach"] = max(config.planner.reach, 3 * measures.spacing)
    if measures.action_share < 1:  # a robot whose actions had to be narrowed falls when it lunges for a waypoint
        changes["subtask.passing"] = 1.5 * config.subtask.passing
    if measures.object_goal:  # the agent stays noisy, to find it
        changes["agent.entropy"] = max(config.agent.entropy, SEEKING_ENTROPY)
        if config.agent.view in ("located", "both"):  # the object's place seldom changes, and so would name the episode
            changes["agent.view"] = "local"
        if hasattr(config.curriculum, "imitation") and config.baseline is None:  # no route is worth imitating
            changes["curriculum.imitation"] = 0.0
    return {name: value for name, value in changes.items() if name not in config.changed}


def _over_things(config: Config, measures: Measures) -> Changes:
    """A baseline is told only which numbers count, and how near is near."""
    radii = tuple(measures.tolerance * step for step in measures.step)
    changes: Changes = {"goal_columns": tuple(measures.goal_columns or ()), "gym.goal_scale": radii}
    if config.baseline is None:
        changes |= {"things.plan": True, "planner.directed": False} | (SKILL if config.preset == "default" else {})
    return {name: value for name, value in changes.items() if name not in config.changed or name == "goal_columns"}


def _can_be_covered(measures: Measures) -> bool:
    """A cell here is no wider than a goal, since a place that is wider cannot lead a robot all the way there."""
    ranges = np.divide(measures.extent, measures.step) - np.where(measures.wraps, 0, SUBTASK_STEPS)
    cells = np.maximum(ranges / min(measures.spacing, 2 * measures.tolerance), 1).prod()
    return bool(len(ranges) <= FEW_NUMBERS or cells <= MOST_CELLS)


def _replay(config: Config, measures: Measures) -> Changes:
    """Of wide observations our method keeps fewer steps. A stored run's ring keeps its size, so only a new one asks."""
    usual = config.baseline is None and config.preset == "default" and config.data is None
    wide = len(measures.sense_scale) > WIDE and "agent.replay" not in config.changed
    return {"agent.replay": WIDE_REPLAY} if usual and wide else {}


def _check_places(config: Config, measures: Measures) -> None:
    if not directed(config) and not measures.of_things:
        if config.data and config.baseline is None:
            raise InputError("planner.directed cannot be False with --data: plans are over the places in the logs")
        if "planner.place" in config.changed:
            raise InputError("planner.place is for directed plans, and this run's are not")
    if not directed(config):
        return
    if config.baseline or config.curriculum.kind != "roaming" or measures.context_low:
        raise InputError("planner.directed needs the roaming curriculum, and a task with no context")
    for name in config.changed:
        of_the_cost = among(name, ["cost"]) and name not in ("cost.kind", "cost.options")
        if name in NOT_OVER_PLACES or of_the_cost or (name == "planner.neighbours" and config.cost.kind != "distance"):
            raise InputError(f"the {name} setting does not apply to places; to use it, pass --planner.directed False")
    if beyond := [
        number for number in getattr(config.planner, "place", None) or () if number >= len(measures.sense_scale)
    ]:
        raise InputError(f"planner.place names number {beyond[0]}, and the observation has {len(measures.sense_scale)}")


def _without_twins(config: Config) -> Config:
    """One that the user gave takes the place of its twin's default. Two must agree."""
    values = dotted(asdict(config))
    for name, twins in TWINS.items():
        for twin in set(twins) & set(config.changed):
            if name in config.changed and values[name] != values[twin]:
                raise InputError(f"{name} and {twin} say the same thing in two ways; give only one")
            config = overlaid(config, nested({name: None})) if name not in config.changed else config
    return config
