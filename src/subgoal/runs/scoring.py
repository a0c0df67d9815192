"""A run's figures: those of a test in training, and those of an evaluation."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from subgoal.core.plans import Mode
from subgoal.core.trees import Tree
from subgoal.core.values import Metrics, Results, Spent
from subgoal.envs.episodes import UNRECORDED, Episode, mean_return, success_rate
from subgoal.envs.family import EvalOptions, Untestable
from subgoal.planning.moves.planner import MovePlanner
from subgoal.planning.places.planner import PlacePlanner
from subgoal.planning.straight import StraightPlanner
from subgoal.policy.policy import Policy
from subgoal.runs.diagnosis import POOR, diagnosis, place_of, unused_numbers
from subgoal.runs.migrations.arrays import ids_of
from subgoal.runs.run import Run

TIMED_QUERIES = 20


class Played(NamedTuple):
    """A whole test. The policy has counted its queries."""

    policy: Policy
    episodes: list[Episode]

    @classmethod
    def by(cls, policy: Policy, run: Run, test: EvalOptions) -> "Played":
        return cls(policy, run.environment.test(policy, test))


def has_curve(run: Run) -> bool:
    return run.entry.unit != "rounds" and not isinstance(run.environment, Untestable)


def curve_point(episodes: list[Episode]) -> Metrics:
    tasks = len({episode.task for episode in episodes})
    return {"success_rate": success_rate(episodes), "mean_return": mean_return(episodes), "test_tasks": tasks}


def scored(run: Run, planner: Mode, played: Played, final: bool = False) -> Results:
    policy, episodes = played
    steps = [len(episode.states) - 1 for episode in episodes if episode.success]
    tasks = {episode.task for episode in episodes}
    met = set(run.met().tolist())
    again = {episode.task for episode in episodes if not met.isdisjoint(ids_of(episode))}
    return {
        "success_rate": success_rate(episodes),
        **run.environment.summary(episodes, final),
        "episodes": len(episodes),
        "distinct_tasks": len(tasks),
        "tasks_met_in_training": None if UNRECORDED in met else len(again),
        "planner": planner,
        "outcomes": dict(Counter(episode.outcome for episode in episodes).most_common()),
        "mean_steps": float(np.mean(steps)) if steps else None,
        "checks_per_task": policy.checks / len(episodes),
        "query_ms": _query_ms(run, policy, episodes),
        **_spent(run),
    }


def untested(run: Run, environment: Untestable, planner: Mode) -> Results:
    """In place of `scored`, where there are only logs."""
    figures = {"success_rate": None, "episodes": 0, "planner": planner, "checks_per_task": 0, "query_ms": None}
    return figures | {"held_out": environment.held_out(run.policy(planner))} | _spent(run)


def _spent(run: Run) -> Results:
    spent = run.folder.spent()
    seconds = round(spent.train_seconds, 2)
    return {"env_steps": spent.env_steps, "collision_checks": spent.collision_checks, "train_seconds": seconds}


def final_results(run: Run, extras: bool, played: Played | None) -> Results:
    """`played` is the final test, if the loop has made it."""
    environment = run.environment
    policy = played.policy if played else run.policy()
    if isinstance(environment, Untestable):
        results: Results = untested(run, environment, "full") | {"success_by_planner": {}}
    else:
        results = _tested(run, played or Played.by(policy, run, EvalOptions(whole=extras)), extras)
    if isinstance(policy.planner, PlacePlanner):
        results["place"] = place_of(policy.planner)
    return results | {
        "warnings": run.folder.warnings() + unused_numbers(policy),
        "example": {end: place.tolist() for end, place in environment.example._asdict().items()},
        "rounds": run.folder.spent().rounds,
    }


def _tested(run: Run, played: Played, extras: bool) -> Results:
    environment = run.environment
    results = scored(run, "full", played, final=True)
    if results["success_rate"] < POOR:
        results["diagnosis"] = diagnosis(run, *played)
    modes = run.entry.modes[1:] if extras else ()
    others = {mode: success_rate(environment.score(run.policy(mode), final=True)) for mode in modes}
    return results | {"success_by_planner": {"full": results["success_rate"]} | others}


def keep_tree(run: Run, weights: Tree, spent: Spent) -> None:
    """That of a planner network for the example task."""
    if "policy" not in run.entry.modes or run.environment.config.things.plan:
        return
    environment = run.environment
    network = run.policy("policy", weights)
    plan = network.plan_within(environment.adapter.task(*environment.example))
    if len(plan.waypoints):
        poses = plan.waypoints[:, : environment.world.space.size]
        leaves = poses[:-1], poses[1:]
        tree = {
            "waypoints": environment.adapter.outward(plan.waypoints, environment.example.goal),
            "depths": plan.depths,
            "steps": network.cost.steps(*leaves),
            "free": environment.world.clearance(*leaves) > 0,
        }
        run.folder.add_tree({"env_steps": spent.env_steps} | {name: part.tolist() for name, part in tree.items()})


def _query_ms(run: Run, policy: Policy, episodes: list[Episode]) -> float | None:
    """One that searches as it goes is asked outright."""
    if not policy.query_seconds and not isinstance(policy.planner, StraightPlanner | MovePlanner):
        policy = run.policy()
        for episode in episodes[:TIMED_QUERIES]:
            policy.plan_within(policy.adapter.task(episode.start, episode.goal))
    return round(1000 * float(np.median(policy.query_seconds)), 3) if policy.query_seconds else None
