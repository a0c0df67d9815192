"""A run's figures: those of a test in training, and those of an evaluation."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from subgoal.arenas.maze import MazeArena
from subgoal.config import Hardship
from subgoal.evaluation import Episode, success_rate
from subgoal.loop import spent_on
from subgoal.planners.straight import StraightPlanner
from subgoal.run import Run
from subgoal.types import Metrics, Mode, Spent

Results = dict[str, Any]


def curve_point(run: Run, weights: Any, spent: Spent, play: bool) -> Metrics:
    """A test during training. Ours also keeps the tree that its network now proposes for the example task."""
    arena = run.arena
    if run.config.counted == "rounds":
        return {}
    if "policy" in run.modes:
        network = run.policy("policy", weights)
        plan = network.plan_within(arena.interface.task(*arena.example))
        leaves = plan.waypoints[:-1], plan.waypoints[1:]
        if len(plan.waypoints):
            tree = {"waypoints": arena.interface.outward(plan.waypoints, arena.example.goal), "depths": plan.depths}
            tree |= {"steps": network.cost.steps(*leaves), "free": arena.world.clearance(*leaves) > 0}
            run.folder.add_tree({"env_steps": spent.env_steps} | {name: part.tolist() for name, part in tree.items()})
    return {"success_rate": success_rate(arena.score(run.policy("full", weights), final=False))} if play else {}


def scored(
    run: Run, planner: Mode, count: int | None = None, file: Path | None = None, hardship: Hardship | None = None
) -> tuple[list[Episode], Results]:
    policy, spent = run.policy(planner), spent_on(run.folder)
    episodes = run.arena.test(policy, count, file, hardship)
    checks = policy.checks
    if policy.steering and not isinstance(
        policy.planner, StraightPlanner
    ):  # it searches as it goes, so ask it outright
        asked = run.policy(planner)
        for episode in episodes[:20]:
            asked.plan(episode.start, episode.goal)
        policy.query_seconds = asked.query_seconds
    steps = [len(episode.states) - 1 for episode in episodes if episode.success]
    results = {"success_rate": success_rate(episodes)} | run.arena.summary(episodes)
    return episodes, results | {
        "episodes": len(episodes),
        "planner": planner,
        "outcomes": dict(Counter(episode.outcome for episode in episodes).most_common()),
        "mean_steps": float(np.mean(steps)) if steps else None,
        "query_ms": round(1000 * float(np.median(policy.query_seconds)), 3) if policy.query_seconds else None,
        "checks_per_task": checks / len(episodes),
        "env_steps": spent.env_steps,
        "collision_checks": spent.collision_checks,
        "train_seconds": round(spent.train_seconds, 2),
    }


def final_results(run: Run) -> Results:
    """With each test task's path length, so that a report can compare runs on the tasks that both solved."""
    arena, (episodes, results) = run.arena, scored(run, "full")
    others = {mode: success_rate(arena.score(run.policy(mode), final=True)) for mode in run.modes[1:]}
    results["success_by_planner"] = {"full": results["success_rate"]} | others
    results["example"] = {end: place.tolist() for end, place in arena.example._asdict().items()}
    results["rounds"] = spent_on(run.folder).rounds
    if isinstance(arena, MazeArena):
        results["path_lengths"] = [_length(arena, episode) if episode.success else None for episode in episodes]
    return results


def _length(arena: MazeArena, episode: Episode) -> float:
    """In steps at full speed."""
    poses = episode.states[:, : arena.world.space.size]
    return round(float(arena.world.space.distance(poses[:-1], poses[1:]).sum()), 2)
