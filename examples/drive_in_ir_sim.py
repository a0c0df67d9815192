"""Drives an exported navigator in ir-sim, past boxes that are not on its map and people who do not look.

pip install ir-sim
python examples/drive_in_ir_sim.py policy --tasks 1 --show
"""

import argparse
import json
import math
import runpy
import tempfile
from collections import Counter
from pathlib import Path

import irsim
import numpy as np
import yaml

WIDTH, HEIGHT, CELL = 12, 8, 0.05
WALLS = [
    (0, 0, 12, 0.1),
    (0, 7.9, 12, 8),
    (0, 0, 0.1, 8),
    (11.9, 0, 12, 8),
    (5.9, 0, 6, 1.5),
    (5.9, 3, 6, 5),
    (5.9, 6.5, 6, 8),
]
"""Left, bottom, right and top. Only these are on the map."""


def box(left: float, bottom: float, right: float, top: float) -> dict:
    shape = {"name": "rectangle", "length": right - left, "width": top - bottom}
    return {"shape": shape, "state": [(left + right) / 2, (bottom + top) / 2, 0]}


def person(x: float, rng: np.random.Generator) -> dict:
    """Walks up and down the room, across the robot's way."""
    speed = rng.uniform(0.3, 0.8)
    ends = [[x, 0.6, 0], [x, HEIGHT - 0.6, 0]][:: rng.choice([-1, 1])]
    return {
        "kinematics": {"name": "omni"},
        "shape": {"name": "circle", "radius": 0.25},
        "state": ends[0],
        "goal": ends[1],
        "behavior": {"name": "dash", "loop": True},
        "vel_max": [speed, speed],
        "vel_min": [-speed, -speed],
    }


def scene(manifest, rng: np.random.Generator) -> dict:
    """From one end of the room to the other, by either of two doors."""
    limits = manifest.limits
    columns = 2.2, 2.2, 4.7, 7.3, 9.8, 9.8
    places = [(x, rng.uniform(1, HEIGHT - 1), rng.uniform(0.15, 0.35)) for x in columns]
    laser = {"name": "lidar2d", "range_min": 0.1, "range_max": 6, "angle_range": 1.5 * math.pi, "number": 270}
    robot = {
        "kinematics": {"name": "diff"},
        "shape": {"name": "circle", "radius": manifest.radius},
        "state": [1, rng.uniform(1, HEIGHT - 1), rng.uniform(-math.pi, math.pi)],
        "goal": [WIDTH - 1, rng.uniform(1, HEIGHT - 1), 0],
        "goal_threshold": 0.01,
        "vel_max": [limits.speed, limits.turn_rate],
        "vel_min": [-limits.speed, -limits.turn_rate],
        "acce": [limits.acceleration, limits.turn_acceleration],
        "sensors": [laser | {"noise": True, "std": 0.01}],
    }
    boxes = [*WALLS, *((x - half, y - half, x + half, y + half) for x, y, half in places)]
    world = {"width": WIDTH, "height": HEIGHT, "step_time": manifest.period, "collision_mode": "unobstructed_obstacles"}
    return {
        "world": world,
        "robot": [robot],
        "obstacle": [*(box(*each) for each in boxes), person(3.5, rng), person(8.5, rng)],
    }


def play(runner, seed: int, show: bool) -> str:
    described = scene(runner.manifest, np.random.default_rng(seed))
    goal = described["robot"][0]["goal"][:2]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "world.yaml")).write_text(yaml.safe_dump(json.loads(json.dumps(described))))
        env = irsim.make(str(path), display=show, disable_all_plot=not show, log_level="ERROR", seed=seed)
    robot = env.robot
    for _ in range(seed * 37 % 100):  # so that the people are anywhere on their way
        env.step(np.zeros((2, 1)))
    runner.reset()
    for step in range(round(60 / runner.manifest.limits.speed / runner.manifest.period)):
        scan = env.get_lidar_scan()
        laser = {name: scan[name] for name in ("angle_min", "angle_increment", "range_min", "range_max")}
        ranges = np.where(scan["valid"], scan["ranges"], np.inf)
        pose = robot.state.ravel()[:3]
        command = runner.drive(pose, robot.velocity.ravel(), ranges, goal, **laser, stamp=step * runner.manifest.period)
        if runner.status in ("arrived", "stuck", "no_route"):
            return runner.status
        env.step(np.array(command)[:, None])
        if show:
            env.render(0.01)
        if robot.collision:
            other = robot.collision_obj[0]
            closing = command[0] * np.dot([math.cos(pose[2]), math.sin(pose[2])], other.state.ravel()[:2] - pose[:2])
            return "drove into something" if other.static or closing > 0.01 else "was walked into"
    return "timeout"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("export", type=Path, help="the folder that subgoal export wrote, for a round robot")
    parser.add_argument("--tasks", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0, help="of the first task")
    parser.add_argument("--show", action="store_true")
    given = parser.parse_args()
    blocked = np.zeros((round(HEIGHT / CELL), round(WIDTH / CELL)), bool)
    for left, bottom, right, top in np.rint(np.array(WALLS) / CELL).astype(int):
        blocked[bottom:top, left:right] = True
    runner = runpy.run_path(str(given.export / "runner.py"))["Runner"](map=blocked, resolution=CELL)
    print(json.dumps(Counter(play(runner, given.seed + number, given.show) for number in range(given.tasks))))


if __name__ == "__main__":
    main()
