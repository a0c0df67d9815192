"""`subgoal plan`, and the policy that answers it."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from subgoal.commands.command import Outcome, RunCommand
from subgoal.commands.wording import counted, digits_for
from subgoal.core.plans import Mode, Plan
from subgoal.core.text import printable
from subgoal.core.values import Results
from subgoal.errors import InputError, RunError
from subgoal.policy.policy import Policy
from subgoal.runs.run import Parts, Run

GUESS = ". This is a guess: no robot has travelled all of it, that way"


def load(run: str | Path, *, planner: Mode = "full", parts: Parts = ()) -> Policy:
    """The policy at the last checkpoint. It makes no environment."""
    return Run.open(run, parts=parts).policy(planner)


@dataclass(frozen=True, kw_only=True)
class PlanRoute(RunCommand):
    """Plan a route, and print its waypoints."""

    start: tuple[float, ...]
    """X Y and any angles in radians; the numbers of a Gymnasium goal, and any context; or a whole observation."""
    goal: tuple[float, ...]
    """X Y and any angles in radians, the numbers of a Gymnasium goal, or a whole observation."""
    planner: Mode = "full"
    """The planner network with search, the network alone, or a straight line."""

    def __call__(self) -> Outcome:
        run = Run.open(self.run, parts=self.parts)
        plan = run.policy(self.planner).plan(self.start, self.goal)
        digits = digits_for(plan.waypoints.astype(float))
        waypoints = [[_shortest(value, digits) for value in waypoint] for waypoint in plan.waypoints]
        cost = plan.cost if math.isfinite(plan.cost) else None
        data = {"status": plan.status, "waypoints": waypoints, "depths": plan.depths.tolist(), "cost": cost}
        if run.environment.config.things.plan:
            return _over_things(plan, data | {"moves": list(plan.moves), "obstacle": plan.obstacle})
        if plan.status in ("start_in_wall", "goal_in_wall"):
            end = plan.status.partition("_")[0]
            return Outcome(data, "", InputError(run.environment.why_blocked(end, np.array(getattr(self, end)))))
        if plan.status not in ("ok", "guess"):
            cause = "the planner's best crosses a wall" if waypoints else "no way that the planner knows joins them"
            return Outcome(data, "", RunError(f"no route from the start to the goal: {cause}"))
        names = run.environment.coordinates[: plan.waypoints.shape[1]]
        decimals = 3 + max(-int(np.log10(np.ptp(plan.waypoints, axis=0).max() or 1)), 0)
        lines = [
            f"{len(waypoints)} waypoints, about {plan.cost:.0f} steps" + (GUESS if plan.status == "guess" else ""),
            " ".join(f"{name:>8}" for name in (*names, "layer")),
        ]
        for waypoint, depth in zip(waypoints, plan.depths, strict=True):
            lines.append(" ".join([*(f"{value:8.{decimals}f}" for value in waypoint), f"{depth:8}"]))
        return Outcome(data, "\n".join(lines))


def _over_things(plan: Plan, data: Results) -> Outcome:
    if plan.status != "ok":
        return Outcome(data, "", RunError(f"no known moves lead to the goal; in the way is {plan.obstacle}"))
    lines = [f"{number:3}. {printable(move)}" for number, move in enumerate(plan.moves, 1)]
    return Outcome(data, "\n".join([f"{counted(len(lines), 'move')}, about {plan.cost:.0f} steps", *lines]))


def _shortest(value: np.floating, digits: int) -> float:
    """The fewest digits that a 32-bit number needs. In the user's own frame it is wider, but no more precise."""
    return float(str(value)) if value.dtype == np.float32 else float(f"{value:.{digits + 2}g}")
