"""What was measured of an environment."""

import pydantic

Numbers = list[float]


class Measures(pydantic.BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """A run's environment.json. Lengths are in steps of the `Space` unless they say otherwise."""

    env_id: str | None
    env_steps: int  # taken to check and to measure
    step_limit: int
    instances: int
    seconds_per_step: float

    flagged: bool
    sparse: bool
    best_reward: float
    reward_gap: float

    action_shape: list[int]
    action_type: str
    action_low: Numbers
    action_high: Numbers
    action_share: float

    sense_centre: Numbers  # of the observation, then of the goal's ignored numbers
    sense_scale: Numbers

    goal_size: int
    kept: list[int]  # the goal's numbers that count. The following are for these, in the goal's own units
    origin: Numbers
    aim: Numbers  # from the desired goal to the middle of the region that counts as arrived
    extent: Numbers
    wraps: list[bool]
    step: Numbers

    tolerance: float
    least_tolerance: float  # below `tolerance` where the success flag may still correct it
    pace: float
    patience: int
    spacing: float
    landmarks: int
    context_low: Numbers  # empty for tasks that have no context
    context_high: Numbers
