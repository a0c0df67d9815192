"""What was measured of an environment."""

import math
from typing import Annotated, Self

import pydantic
from annotated_types import Interval, MinLen

from subgoal.config.bounds import Count, Rate, Size

Numbers = list[Annotated[float, Interval(ge=-1e30, le=1e30)]]
Scale = Annotated[float, Interval(ge=1e-30, le=1e30)]


class Identity(pydantic.BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """What tells an environment from others."""

    name: str  # of its class
    arguments: dict[str, str]
    behaviour: list[float] | None  # in a few fixed episodes, if those repeat


class Measures(pydantic.BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """A run's environment.json. Lengths are in steps of the `Space` unless they say otherwise."""

    env_id: str | None
    env_steps: int  # taken to check and to measure
    step_limit: Count
    instances: Size
    seconds_per_step: float

    identity: Identity | None = None  # a run of format 1 has none
    logs: str | None = None  # a mark of the data's content
    success_keys: list[str] | None = None  # those of the info that are trusted
    flagged: bool
    sparse: bool
    best_reward: float
    reward_gap: Scale

    action_shape: list[int]
    action_type: Annotated[str, pydantic.Field(pattern=r"^(float(16|32|64)|u?int(8|16|32|64))$")]
    action_low: Numbers
    action_high: Numbers
    action_share: Rate
    choices: list[Size] = []  # for discrete actions, the options of each; the bounds are then those of their scores
    first_choices: list[int] = []

    sense_centre: Numbers  # of the observation, then of the goal's ignored numbers
    sense_scale: list[Scale]
    usual_start: Numbers | None = None  # each number of the observation, as most episodes begin
    goal_columns: list[int] | None = None  # where the observation holds the achieved goal, if it does

    of_things: bool = False  # the goal is an arrangement of things that were found in the logs
    names: list[str] = []  # of the observation's numbers, where such logs have names of their own
    object_goal: bool = False  # the achieved goal is not the robot's own, and lies still until it is touched
    goal_size: Size
    kept: Annotated[list[int], MinLen(1)]  # the goal's numbers that count. The next are for these, in its own units
    origin: Numbers
    aim: Numbers  # from the desired goal to the middle of the region that counts as arrived
    extent: list[Scale]
    wraps: list[bool]
    step: list[Scale]

    tolerance: Scale
    least_tolerance: Scale  # below `tolerance` where the success flag may still correct it
    pace: Scale
    patience: Count
    spacing: Scale
    landmarks: int
    context_low: Numbers  # empty for tasks that have no context
    context_high: Numbers

    @property
    def spaces(self) -> tuple[object, ...]:
        """What two environments must share for one policy to serve both."""
        sizes = len(self.sense_scale) + len(self.kept), self.goal_size, len(self.context_low)
        return *sizes, self.action_shape, self.action_low, self.action_high, self.choices, self.first_choices

    @pydantic.model_validator(mode="after")
    def _agree(self) -> Self:
        groups: list[list[int]] = [
            [len(self.action_low), len(self.action_high), sum(self.choices) or math.prod(self.action_shape)],
            [len(self.choices), len(self.first_choices), math.prod(self.action_shape) if self.choices else 0],
            [len(self.sense_centre), len(self.sense_scale)],
            [len(self.context_low), len(self.context_high)],
            [len(self.kept), len(set(self.kept) & set(range(self.goal_size))), len(self.wraps)],
            [len(self.kept), *map(len, (self.origin, self.aim, self.extent, self.step))],
        ]
        observed = len(self.sense_centre) - self.goal_size + len(self.kept)
        groups += [[len(self.usual_start), observed + len(self.context_low)]] if self.usual_start else []
        if self.goal_columns:
            groups.append([self.goal_size, len(self.goal_columns), sum(0 <= at < observed for at in self.goal_columns)])
        if any(len(set(sizes)) > 1 for sizes in groups):
            raise ValueError("its lists differ in length")
        return self
