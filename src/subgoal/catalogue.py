"""The methods by name: where each lives, what it is given, and its settings. Imports none of them."""

from typing import Any, NamedTuple

from subgoal.config import (
    ANT_MAZE,
    MAZE_STEPS,
    Baseline,
    Config,
    FlatSettings,
    HRLSettings,
    NEXTSettings,
    PPOSettings,
    RRTSettings,
    SGTSettings,
    SoRBSettings,
)


class Entry(NamedTuple):
    module: str
    name: str
    baseline: Baseline | None = None
    agent: dict[str, Any] | None = None
    """How its agent differs from the default's. None if it has no agent, and so moves in straight lines."""
    query: bool = False
    sees_map: bool = False


TO_THE_GOAL: dict[str, Any] = {"view": "both", "horizon": 26.0, "discount": 0.98, "precision": 1.0, "widest": 1e6}
TO_THE_GOAL |= {"learning_rate": 1e-3, "progress_reward": 0.0, "effort_cost": 0.0, "clip_values": True}

METHODS = {
    "copilot": Entry("subgoal.methods.copilot", "CoPilot", agent={}, query=True, sees_map=True),
    "sac": Entry("subgoal.baselines.flat", "Flat", FlatSettings(), TO_THE_GOAL | {"hindsight": 0.0}),
    "her": Entry("subgoal.baselines.flat", "Flat", FlatSettings(), TO_THE_GOAL | {"hindsight": 0.8}),
    "ppo": Entry("subgoal.baselines.ppo", "PPO", PPOSettings(), TO_THE_GOAL | {"learning_rate": 3e-4}),
    "sorb": Entry("subgoal.baselines.sorb", "SoRB", SoRBSettings(), {"progress_reward": 0.0, "effort_cost": 0.0}),
    "hrl": Entry("subgoal.baselines.hrl", "HRL", HRLSettings(), {"progress_reward": 1.0, "clip_values": False}),
    "sgt-pg": Entry("subgoal.baselines.sgt", "SGT", SGTSettings(), query=True),
    "rrt-star": Entry("subgoal.baselines.rrt", "RRTStar", RRTSettings(), query=True),
    "next": Entry("subgoal.baselines.next", "NEXT", NEXTSettings(), query=True, sees_map=True),
}


def given(config: Config) -> dict[str, bool]:
    """What a run's method is told beyond poses and goals. Ours reads the map only to place its landmarks."""
    entry, maze = METHODS[config.method], config.task in MAZE_STEPS
    query = entry.query and config.collision_query and (maze or config.task == ANT_MAZE)
    sees_map = entry.sees_map and query and config.planner.kind == "landmarks"
    return {
        "map": sees_map,
        "collision_query": query,
        "ranges": maze and entry.agent is not None and config.maze.rays > 0,
    }
