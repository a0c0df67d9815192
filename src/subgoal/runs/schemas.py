"""What a run's JSON records must hold. They are checked on reading, since people edit them and copies break off."""

from typing import Annotated, NotRequired

import pydantic
from annotated_types import Ge, Interval, MinLen
from typing_extensions import TypedDict

from subgoal.config.bounds import Share

Amount = Annotated[float, Interval(ge=0, le=1e30)]
Tally = Annotated[int, Interval(ge=0, lt=2**63)]


@pydantic.with_config(extra="allow")
class StoredResults(TypedDict):
    success_rate: Share | None  # None with no environment to test in
    success_by_planner: dict[str, Share]
    episodes: Tally
    distinct_tasks: NotRequired[Tally]
    tasks_met_in_training: NotRequired[Tally | None]
    rounds: Tally
    env_steps: Tally
    collision_checks: Tally
    train_seconds: Amount
    query_ms: Amount | None
    checks_per_task: Amount
    path_lengths: NotRequired[list[Amount | None]]
    mastery: NotRequired[list[list[Share]]]


class Resolved(TypedDict):
    decided: dict[str, str | bool | int | float | list[int] | list[float] | None]


class MeasuresOfFormat1(TypedDict):
    """Those that stood for decisions."""

    action_share: float
    patience: int
    step_limit: int
    instances: int
    spacing: float
    object_goal: Annotated[NotRequired[bool], pydantic.Field(default=False)]


class _Tree(TypedDict):
    env_steps: Tally
    waypoints: Annotated[list[Annotated[list[pydantic.FiniteFloat], MinLen(1)]], MinLen(2)]
    depths: list[Annotated[int, Ge(0)]]
    steps: list[Amount]
    free: list[bool]


def _whole(tree: _Tree) -> _Tree:
    counts = {len(tree["waypoints"]), len(tree["depths"]), len(tree["steps"]) + 1, len(tree["free"]) + 1}
    if len(counts) > 1 or len(set(map(len, tree["waypoints"]))) > 1:
        raise ValueError("its lists differ in length")
    return tree


StoredTree = Annotated[_Tree, pydantic.AfterValidator(_whole)]
