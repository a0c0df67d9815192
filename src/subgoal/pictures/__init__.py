"""Pictures of a run's last checkpoint."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from subgoal.arenas.gym import GymArena
from subgoal.arenas.maze import MazeArena
from subgoal.errors import SimulatorError
from subgoal.loop import spent_on
from subgoal.outside.video import record
from subgoal.pictures import figures, goals
from subgoal.pictures.animation import write_animation
from subgoal.run import Run


def draw(run: Run) -> list[Path]:
    folder, arena, policy, spent = run.folder, run.arena, run.policy(), spent_on(run.folder)
    episodes, history = arena.demonstrate(policy), folder.trees(spent.env_steps)
    drawn: dict[str, Figure] = {"curve.png": figures.curve(run.config, folder.metrics(spent.rounds))}
    folder.pictures.mkdir(exist_ok=True)
    if isinstance(arena, MazeArena):
        drawn["paths.png"] = figures.paths(arena.maze, episodes)
        history = [tree | {"waypoints": arena.maze.map.inward(np.array(tree["waypoints"]))} for tree in history]
        backdrop, shape = partial(figures.walls, arena.maze), figures.aspect(arena.maze)
        plan = policy.plan_within(arena.interface.task(*arena.example))
        write_animation(folder.pictures / "episode.gif", arena.maze, episodes[0], plan)
    else:
        scene = _scene(run, arena, episodes[0].goal)
        drawn["paths.png"] = goals.plans(scene, episodes, [policy.plan(each.start, each.goal) for each in episodes])
        backdrop, shape, history = partial(scene.backdrop), 1.0, [scene.flattened(tree) for tree in history]
    if history:
        drawn["tree.png"] = figures.trees(backdrop, shape, history)
    for name, figure in drawn.items():
        figure.savefig(folder.pictures / name, dpi=110)
    return [folder.pictures / name for name in (*drawn, *["episode.gif"] * isinstance(arena, MazeArena))]


def film(run: Run) -> list[Path]:
    """A Gymnasium environment's own rendering. The other pictures stand even if it has none."""
    if isinstance(run.arena, MazeArena):
        return []
    path = run.folder.pictures / "episode.gif"
    run.arena.close()  # the simulator may allow only one copy at a time
    try:
        record(run.arena.make, run.policy(), run.arena.seeds(1)[0], run.arena.measures.step_limit, path)
    except SimulatorError as error:
        print(f"No video: {error}", file=sys.stderr)
        return []
    return [path]


def _scene(run: Run, arena: GymArena, goal: np.ndarray) -> goals.Scene:
    nowhere = np.zeros((0, arena.world.space.size), np.float32)
    visited = landmarks = nowhere
    if run.config.baseline is None:
        added = run.folder.restore("state.agent.replay.added", 0)
        visited, planner = run.folder.restore("state.agent.replay.rows.pose", nowhere)[:added], run.weights().planner
        landmarks = planner.roadmap.landmarks if hasattr(planner, "roadmap") else nowhere
    visited, landmarks = (arena.interface.outward(poses, goal) for poses in (visited, landmarks))
    return goals.Scene(arena.measures.kept[:2], visited, landmarks)
