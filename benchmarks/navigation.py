"""Scores an exported navigator through its runner, beside the classical one.

The commands that train and export each robot are in docs/results.md.
"""

import json
import math
import runpy
import time
from collections import Counter
from functools import partial
from pathlib import Path

import barn as challenge
import numpy as np
import tyro
from classical import MPPI, PurePursuit, Robot, Tuning
from office import SCENARIOS, Office, episode

DRIVERS = "ours", "pursuit", "mppi"
CLASSICAL = {"pursuit": PurePursuit, "mppi": MPPI}
TUNINGS = {
    ("pursuit", 0.26): Tuning(lookahead=0.8, wary=0.08, tightest=0.3, decay=6, margin=0.06),
    ("mppi", 0.26): Tuning(horizon=4, spread=0.2, repulsion=2, inflation=2),
    ("pursuit", 1.0): Tuning(lookahead=0.8, wary=0.08, tightest=0.4),
    ("mppi", 1.0): Tuning(horizon=2, spread=0.2, repulsion=5, alignment=2, margin=0.04),
    ("pursuit", 2.0): Tuning(lookahead=0.4, lookahead_seconds=0.5, wary=0.2, tightest=0.9, inflation=6),
    ("mppi", 2.0): Tuning(horizon=1.5, spread=0.2, repulsion=5, alignment=2, margin=0.04),
}
"""By top speed. They were chosen on the office of seed 100, and on the BARN worlds that are not reported."""


def runner_of(export: Path):
    return runpy.run_path(str(export / "runner.py"))["Runner"]()


def robot_of(runner) -> Robot:
    limits = runner.manifest.limits
    motion = limits.speed, limits.turn_rate, limits.acceleration, limits.turn_acceleration, limits.period
    return Robot(*motion, runner.manifest.radius, limits.footprint and tuple(limits.footprint))


class Timed:
    """Stands for one new driver after another, and keeps the processor time of every call."""

    def __init__(self, name: str, runner, blocked: np.ndarray, origin: tuple[float, float]) -> None:
        self.seconds, self.vetoes = [], 0.0
        self._runner = self._driver = runner
        robot = robot_of(runner)
        self._make = name in CLASSICAL and partial(CLASSICAL[name], blocked, origin, robot, TUNINGS[name, robot.speed])
        self._calls = 0

    def fresh(self, delay: float = 0.0) -> "Timed":
        """Only the classical driver is told the delay."""
        self.vetoes += self._runner.vetoed_share * (len(self.seconds) - self._calls)
        self._calls = len(self.seconds)
        self._runner.reset()
        self._driver = self._make(delay) if self._make else self._runner
        return self

    @property
    def status(self) -> str:
        return self._driver.status

    def drive(self, pose, velocity, ranges, goal, angle_min, angle_increment, range_min, range_max, stamp):
        laser = {
            "angle_min": angle_min,
            "angle_increment": angle_increment,
            "range_min": range_min,
            "range_max": range_max,
        }
        began = time.process_time()
        command = self._driver.drive(pose, velocity, ranges, goal, **laser, stamp=stamp)
        self.seconds.append(time.process_time() - began)
        return command

    def figures(self) -> dict:
        self.fresh()
        times = {
            "mean_ms": np.mean(self.seconds),
            "p99_ms": np.quantile(self.seconds, 0.99),
            "most_ms": max(self.seconds),
        }
        return {"vetoed": round(self.vetoes / len(self.seconds), 4)} | {
            name: round(1000 * each, 2) for name, each in times.items()
        }


def office(export: Path, /, drivers: tuple[str, ...] = DRIVERS, seed: int = 0, tasks: int = 20) -> None:
    """Seconds and roughness are means over the tasks that every driver finished."""
    runner, place = runner_of(export), Office(seed)
    runner.set_map(place.blocked, resolution=0.05)
    given = [(scenario, task) for scenario in SCENARIOS for task in place.tasks(scenario, tasks)]
    played, figures = {}, {}
    for name in drivers:
        driver = Timed(name, runner, place.blocked, (0, 0))
        played[name] = [
            episode(driver.fresh(task.delay), task, robot_of(runner), number) for number, (_, task) in enumerate(given)
        ]
        figures[name] = driver.figures()
    finished = np.array([[each["outcome"] == "arrived" for each in episodes] for episodes in played.values()]).all(0)
    for name, episodes in played.items():
        failures = Counter(
            f"{scenario}: {each['outcome']}"
            for (scenario, _), each in zip(given, episodes, strict=True)
            if each["outcome"] != "arrived"
        )
        means = {
            key: round(np.array([each[key] for each in episodes])[finished].mean(), 3)
            for key in ("seconds", "roughness")
        }
        reverse = sum(each["reversed"] for each in episodes) / sum(each["metres"] for each in episodes)
        arrived = f"{len(given) - failures.total()} of {len(given)}"
        print(
            name,
            json.dumps({"arrived": arrived, **means, "reverse": round(reverse, 4), **figures[name], **failures}),
            flush=True,
        )


def barn(export: Path, file: Path, /, drivers: tuple[str, ...] = DRIVERS) -> None:
    """`file` holds 250 of the worlds. Two in every five are reported."""
    worlds = [world for number, world in enumerate(challenge.load_worlds(file)) if number % 5 in (1, 3)]
    runner, empty, origin = runner_of(export), np.zeros((320, 240), bool), (-8.25, -1.0)
    runner.set_map(empty, resolution=0.05, origin=origin)
    for name in drivers:
        driver = Timed(name, runner, empty, origin)
        result = challenge.score(driver.fresh, worlds, runner.manifest.period)
        seconds = np.mean([row["time"] for row in result.pop("worlds") if row["outcome"] == "success"])
        print(name, json.dumps(result | {"seconds": round(seconds, 2)} | driver.figures()), flush=True)


def maps(export: Path, files: tuple[Path, ...], /, tasks: int = 100, seed: int = 0, pallets: int = 0) -> None:
    """On ROS maps, with the tasks and the simulator of `subgoal/MazeDrive-v0` and a scan of 360 beams.

    `pallets` are boxes of 0.8 m that the laser sees on each first route, to time planning again. They cannot be hit.
    """
    import gymnasium
    from office import scanned

    import subgoal  # noqa: F401

    runner = runner_of(export)
    for file in files:
        began = time.process_time()
        runner.set_map(file)
        ready = time.process_time() - began
        env = gymnasium.make(
            "subgoal/MazeDrive-v0",
            map=file,
            maze_seed=seed,
            drive={"max_range": 0.5, "sectors": 4},
            split="test",
            test_tasks=tasks,
        ).unwrapped
        own, driver, outcomes = env.maze.map, Timed("ours", runner, None, None), Counter()
        angles = np.radians(np.arange(360.0))
        for number, (start, goal) in enumerate(zip(*map(own.outward, env.tasks), strict=True)):
            seen = env.reset(seed=number, options={"start": start, "goal": goal})[0]["observation"]
            route = runner.plan(start, goal).waypoints
            middles = route[len(route) * np.arange(1, pallets + 1) // (pallets + 1)]
            middles = middles[np.minimum(*(np.hypot(*(middles - end[:2]).T) for end in (start, goal))) > 1.5]
            driver.fresh()
            for step in range(10**6):
                ranges = _traced(own, own.inward(seen[:3]), angles)
                if len(middles):
                    ranges = np.minimum(
                        ranges, scanned(np.hstack([middles - 0.4, middles + 0.4]), None, seen[:3], angles)
                    )
                command = driver.drive(
                    seen[:3], seen[3:5], ranges, goal, 0.0, math.radians(1), 0.16, 3.5, step * runner.manifest.period
                )
                observation, _, ended, late, info = env.step(np.array(command))
                seen = observation["observation"]
                if ended or late or info["contact"] or runner.status in ("stuck", "no_route"):
                    outcomes["arrived" if info["is_success"] else "contact" if info["contact"] else runner.status] += 1
                    break
        print(file.stem, json.dumps({**outcomes, "set_map_s": round(ready, 2), **driver.figures()}), flush=True)


def _traced(own, pose: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """Each beam stops at the first of its points, 2 cm apart, that is in a wall."""
    along = np.arange(0.16, 3.5, 0.02, dtype=np.float32)
    ways = np.float32([np.cos(angles + pose[2]), np.sin(angles + pose[2])])[..., None]
    columns, rows = ((np.float32(pose[:2, None, None]) + ways * along) / own.resolution).astype(np.int32)
    hit = own.walls.take(rows * own.walls.shape[1] + columns, mode="clip")
    return np.where(hit.any(1), along[hit.argmax(1)] - 0.01, np.inf)


if __name__ == "__main__":
    tyro.extras.subcommand_cli_from_dict({"office": office, "barn": barn, "maps": maps})
