"""Pictures of a run's last checkpoint."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from subgoal.arenas.gym import GymArena
from subgoal.arenas.maze import MazeArena
from subgoal.arenas.walker import WalkerArena
from subgoal.errors import SimulatorError
from subgoal.extras import require
from subgoal.loop import spent_on
from subgoal.outside.video import record
from subgoal.pictures import figures, goals
from subgoal.pictures.animation import write_animation
from subgoal.run import Run


def draw(run: Run) -> list[Path]:
    folder, arena, spent = run.folder, run.arena, spent_on(run.folder)
    folder.pictures.mkdir(exist_ok=True)
    drawn = {"curve.png": figures.curve(run.config, folder.metrics(spent.rounds))}
    if isinstance(arena, WalkerArena):
        drawn |= _of_the_walker(run, arena)
    else:
        history = folder.trees(spent.env_steps)
        drawn |= _of_a_maze(run, arena, history) if isinstance(arena, MazeArena) else _of_goals(run, arena, history)
    for name, figure in drawn.items():
        figure.savefig(folder.pictures / name, dpi=110)
    return [folder.pictures / name for name in (*drawn, *["episode.gif"] * isinstance(arena, MazeArena))]


def film(run: Run) -> list[Path]:
    """A video of a simulator other than a maze. The other pictures stand even if it cannot render."""
    arena, path = run.arena, run.folder.pictures / "episode.gif"
    if isinstance(arena, MazeArena):
        return []
    path.parent.mkdir(exist_ok=True)
    if isinstance(arena, WalkerArena):
        require("subgoal.pictures.tracks").write_video(path, arena, run.policy())
        return [path]
    arena.close()  # the simulator may allow only one copy at a time
    try:
        record(arena.make, run.policy(), arena.seeds(1)[0], arena.measures.step_limit, path)
    except SimulatorError as error:
        print(f"No video: {error}", file=sys.stderr)
        return []
    return [path]


def _of_a_maze(run: Run, arena: MazeArena, history: list[dict[str, Any]]) -> dict[str, Figure]:
    maze, policy = arena.maze, run.policy()
    episodes, plan = arena.demonstrate(policy), policy.plan_within(arena.interface.task(*arena.example))
    write_animation(run.folder.pictures / "episode.gif", maze, episodes[0], plan)
    history = [tree | {"waypoints": maze.map.inward(np.array(tree["waypoints"]))} for tree in history]
    trees = {"tree.png": figures.trees(partial(figures.walls, maze), figures.aspect(maze), history)} if history else {}
    return {"paths.png": figures.paths(maze, episodes)} | trees


def _of_goals(run: Run, arena: GymArena, history: list[dict[str, Any]]) -> dict[str, Figure]:
    episodes = arena.demonstrate(policy := run.policy())
    scene = _scene(run, arena, episodes[0].goal)
    trees = {"tree.png": figures.trees(scene.backdrop, 1.0, list(map(scene.flattened, history)))} if history else {}
    return {
        "paths.png": goals.plans(scene, episodes, [policy.plan(each.start, each.goal) for each in episodes])
    } | trees


def _of_the_walker(run: Run, arena: WalkerArena) -> dict[str, Figure]:
    tracks, policy = require("subgoal.pictures.tracks"), run.policy()
    results = run.folder.results() or arena.summary(arena.test(policy))
    return {"mastery.png": tracks.mastery(results["mastery"]), "subgoals.png": tracks.subgoals(arena, policy)}


def _scene(run: Run, arena: GymArena, goal: np.ndarray) -> goals.Scene:
    nowhere = np.zeros((0, arena.world.space.size), np.float32)
    visited = landmarks = nowhere
    if run.config.baseline is None:
        added = run.folder.restore("state.agent.replay.added", 0)
        visited, planner = run.folder.restore("state.agent.replay.rows.pose", nowhere)[:added], run.weights().planner
        landmarks = planner.roadmap.landmarks if hasattr(planner, "roadmap") else nowhere
    visited, landmarks = (arena.interface.outward(poses, goal) for poses in (visited, landmarks))
    return goals.Scene(arena.measures.kept[:2], visited, landmarks)
