"""Every feature through its command or in Python, on a small and a large input: whole-process seconds and peak MiB.

`maps` holds Berlin_1_256.map under movingai/ and Nav2's warehouse under ros/. `release` is the src/ of a checkout to
run beside this one. What that lacks is left blank.
"""

import json
import tempfile
from pathlib import Path

import tyro
from timing import SOURCE, timed

SEED = "--seed 7 --maze-seed 7 --evaluations 1"
TASKS = """
import sys, time, json, numpy as np, subgoal, gymnasium
policy = subgoal.load(sys.argv[1])
env = gymnasium.make(sys.argv[2], maze_seed=7, split="test", **json.loads(sys.argv[3]))
seen = [env.reset(seed=seed)[0] for seed in range(32)]
def median(calls):
    spent = []
    for call, *given in calls:
        began = time.process_time(); call(*given); spent.append(time.process_time() - began)
    print(json.dumps({"ms": 1000 * np.median(spent)}))
"""
PLAN = TASKS + "median((policy.plan, each['achieved_goal'], each['desired_goal']) for each in seen)"
ACT = f"""{TASKS}
way = [env.reset(seed=0)[0]]
for _ in range(60):
    way.append(env.step(policy.act(way[-1]))[0])
policy.reset(); policy.act(way[0])
median((policy.act, each) for each in way[1:])
"""
BATCH = (
    TASKS
    + "median([(policy.batch(256).act, {key: np.array([each[key] for each in seen * 8]) for key in seen[0]})] * 20)"
)
LOAD = "import sys, subgoal; subgoal.load(sys.argv[1])"
DRIVE = """
import sys, time, json, runpy
runner = runpy.run_path(sys.argv[1] + "/runner.py")["Runner"]()
began = time.process_time(); runner.set_map(sys.argv[2])
print(json.dumps({"ms": 1000 * (time.process_time() - began)}))
"""


def features(maps: Path, logs: Path) -> dict[str, list[str]]:
    berlin, warehouse = maps / "movingai/Berlin_1_256.map", maps / "ros/nav2_warehouse/warehouse.yaml"
    few = "--maze.test-tasks 20"
    commands = {
        "`--help`": "--help",
        "`train --help`": "train --help",
        "`map`, turtlebot3_world": f"map {maps}/ros/turtlebot3_world/map.yaml",
        "`map`, the warehouse": f"map {warehouse}",
        "`check`, PointMaze_Large": "check PointMaze_Large-v3",
        "`check --data`, a million steps": f"check --data {logs}",
        "`train`, the point, 12,800 steps": f"train maze-point --steps 12800 {SEED} --out point --json",
        "`train`, ten times the area": f"train maze-point --steps 12800 --maze.size 45 {SEED} --out area --json",
        "`train`, Berlin": f"train maze-point --steps 25600 --map {berlin} {few} {SEED} --out berlin --json",
        "`train`, the rigid body, 38,400 steps": f"train maze-rigid --steps 38400 {SEED} --out rigid --json",
        "`train`, the snake, 51,200 steps": f"train maze-snake --steps 51200 {SEED} --out snake --json",
        "`train`, PointMaze_Large, 38,400 steps": f"train PointMaze_Large-v3 --steps 38400 {SEED} --out gym --json",
        "`resume`, the point, 3,200 steps more": "resume point --steps 16000",
        "`eval`, the point": "eval point",
        "`eval`, Berlin": "eval berlin",
        "`plan`, the point": "plan point --start 1.5 1.5 --goal 13.5 13.5",
        "`show`, the point": "show point",
        "`show`, Berlin": "show berlin",
        "`export`, the point": "export point --out point-policy",
        "`report`, five runs": "report point area berlin rigid snake --out report",
    }
    scripts = {
        "`load`, the point": [LOAD, "point"],
        "`load`, Berlin": [LOAD, "berlin"],
        "`policy.plan`, the snake": [PLAN, "snake", "subgoal/MazeSnake-v0", "{}"],
        "`policy.plan`, Berlin": [PLAN, "berlin", "subgoal/MazePoint-v0", json.dumps({"map": str(berlin)})],
        "`policy.act`, the snake": [ACT, "snake", "subgoal/MazeSnake-v0", "{}"],
        "`batch.act`, 256 snakes": [BATCH, "snake", "subgoal/MazeSnake-v0", "{}"],
    }
    given = {name: ["-m", "subgoal", *words.split()] for name, words in commands.items()}
    return given | {name: ["-c", *words] for name, words in scripts.items()}


def measured(arguments: list[str], source: Path, folder: str) -> str:
    figures = timed(arguments, source, folder)
    cells = [f"{figures['seconds']:.1f} s", f"{figures['mebibytes']:,.0f} MiB"]
    cells += [f"{figures['ms']:.2g} ms a call"] if "ms" in figures else []
    cells += [f"{figures['train_seconds']:.0f} s train, {figures['success_rate']:.0%}"] if "run" in figures else []
    return "" if figures["exit"] else "; ".join(cells)


def main(maps: Path, logs: Path, /, release: Path | None = None, navigator: Path | None = None, only: str = "") -> None:
    """`navigator` is an exported one, for `set_map`. `only` picks rows by name, and must include their training."""
    rows = features(maps.resolve(), logs.resolve())
    for name, file in {
        "turtlebot3_world": "turtlebot3_world/map.yaml",
        "the warehouse": "nav2_warehouse/warehouse.yaml",
    }.items():
        rows |= (
            {f"`set_map`, {name}": ["-c", DRIVE, str(navigator.resolve()), str(maps.resolve() / "ros" / file)]}
            if navigator
            else {}
        )
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        for name, arguments in rows.items():
            if only in name:
                own = measured(arguments, SOURCE, ours)
                other = measured(arguments, release.resolve(), theirs) if release and "set_map" not in name else ""
                print(f"| {name} | {own} | {other} |", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
