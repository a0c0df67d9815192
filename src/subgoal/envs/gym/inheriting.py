"""A new environment, as the agent of another run must see it."""

from dataclasses import replace
from functools import partial

import numpy as np

from subgoal.config import Config
from subgoal.config.changes import Changes, nested, overlaid
from subgoal.config.parts import LandmarkPlannerSettings
from subgoal.envs.family import Environment, Report, Source
from subgoal.envs.gym.deciding import by_first_rollouts, measured
from subgoal.envs.gym.environment import GymEnvironment
from subgoal.envs.gym.measures import Measures
from subgoal.envs.gym.subject import Subject
from subgoal.errors import InputError
from subgoal.policy.parts import directed

GO_WITH_THE_AGENT = {
    ("origin", "extent"): (),
    ("sense_centre", "sense_scale"): ("gym.observation_scale",),
    ("step", "pace"): ("gym.reach",),
    ("patience",): ("gym.reach", "gym.patience", "subtask.patience"),
    ("spacing",): ("gym.landmarks", "planner.spacing"),
}
"""The measures that an agent has learned by, and the settings with which a user overrides them."""


def inherit(config: Config, source: Source, report: Report, earlier: Environment) -> GymEnvironment:
    """What the user gave stands, and arriving is what the new environment says. The rest is the earlier run's."""
    if not isinstance(earlier, GymEnvironment) or earlier.maze:
        raise InputError(f"--from needs a run on a Gymnasium environment, and that one is of {earlier.config.task}")
    if earlier.things:
        raise InputError(
            "--from does not take a run that plans over things; to train it further, resume it with --steps"
        )
    theirs: Changes = {
        "subtask.passing": earlier.config.subtask.passing,
        "gym.action_share": earlier.measures.action_share,
        "gym.object_goal": earlier.measures.object_goal,
    }
    if isinstance(config.planner, LandmarkPlannerSettings):
        theirs["planner.directed"] = directed(earlier.config)
        if config.planner.directed not in (None, theirs["planner.directed"]):
            raise InputError(f"planner.directed must be {theirs['planner.directed']}, as the agent of --from learned")
    theirs = {name: value for name, value in theirs.items() if name not in config.changed}
    given = replace(overlaid(config, nested(theirs)), changed=(*config.changed, *theirs))
    in_force, measures, subject = measured(given, source, report, partial(_measures, earlier))
    return GymEnvironment(replace(in_force, changed=config.changed), measures, source).adopt(subject)


def _measures(
    earlier: GymEnvironment, subject: Subject, config: Config, report: Report, rng: np.random.Generator
) -> Measures:
    own, theirs = by_first_rollouts(subject, config, report, rng), earlier.measures
    if own.spaces != theirs.spaces:
        raise InputError(f"--from needs the same spaces, and those of {earlier.config.task} differ")
    if (own.kept, own.wraps) != (theirs.kept, theirs.wraps):
        raise InputError(f"--from needs the same numbers of the goal to count and to wrap as in {earlier.config.task}")
    names = [
        name for group, flags in GO_WITH_THE_AGENT.items() if set(flags).isdisjoint(config.changed) for name in group
    ]
    taken = theirs.model_dump(include=set(names))
    in_steps = float(np.divide(own.step, taken.get("step", own.step)).min())
    taken |= {"tolerance": own.tolerance * in_steps, "least_tolerance": own.least_tolerance * in_steps}
    return own.model_copy(update=taken)
