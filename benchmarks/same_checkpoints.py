"""Shows that a change leaves training as it was: seeded smoke runs of every task and method end with the same arrays.

git worktree add ../before COMMIT
PYTHONPATH=../before/src python benchmarks/same_checkpoints.py train runs/before
python benchmarks/same_checkpoints.py train runs/after
python benchmarks/same_checkpoints.py compare runs/before runs/after
"""

import sys
from pathlib import Path

import tyro
from safetensors.numpy import load_file

import subgoal

SHORT_MAZE = {"maze": {"size": 7, "step_limit": 30}}
SHORT_GYM = {"env_kwargs": {"max_episode_steps": 60}, "gym": {"workers": 0, "test_tasks": 1}}
TASKS = {
    "maze-point": SHORT_MAZE,
    "maze-rigid": SHORT_MAZE,
    "maze-snake": SHORT_MAZE,
    "maze-drive": SHORT_MAZE,
    "walker": {"walker": {"test_tracks": 1, "step_limit": 30}},
    "ant-maze": SHORT_GYM,
    "AntMaze_UMaze-v5": SHORT_GYM,
    "PointMaze_UMaze-v3": SHORT_GYM,
    "FetchPush-v4": SHORT_GYM,
}
SMALL_PAPER = {
    "preset": "paper",
    "steps": 900,
    "round_steps": 300,
    "evaluations": 1,
    "agent": {"width": 8, "batch": 8},
    "cost": {"width": 8, "updates": 5, "first_pairs": 100},
    "planner": {"width": 8, "depth": 2, "updates": 3},
    "curriculum": {"robots": 3},
}
BASELINES = {
    "maze-point": ("sac", "her", "ppo", "sorb", "hrl", "sgt-pg", "next", "rrt-star"),
    "maze-rigid": ("her", "sgt-pg"),
    "PointMaze_UMaze-v3": ("sac", "her", "ppo", "sorb", "hrl"),
    "FetchPush-v4": ("her",),
    "walker": ("sac", "sorb"),
}
VARIANTS = {"large": {"maze": {"size": 25, "test_tasks": 1}}, "no-map": SHORT_MAZE | {"collision_query": False}}


def train(out: Path, /) -> None:
    """Trains whatever `out` does not hold yet."""
    runs = {}
    for task, short in TASKS.items():
        runs[task] = task, short
        runs[f"{task}-paper"] = task, short | SMALL_PAPER
        for method in BASELINES.get(task, ()):
            runs[f"{task}-{method}"] = task, short | {"method": method}
    for name, settings in VARIANTS.items():
        runs[f"maze-point-{name}"] = "maze-point", settings
    for name, (task, settings) in runs.items():
        if not (out / name).exists():
            subgoal.train(task, out=out / name, progress=False, **{"preset": "smoke"} | settings)


def compare(before: Path, after: Path, /) -> None:
    """Every array of the earlier runs must be in the later ones, bit for bit. Only the seconds may differ."""
    runs = sorted(path.name for path in before.iterdir())
    differing = []
    for name in runs:
        old, new = (load_file(folder / name / "checkpoint.safetensors") for folder in (before, after))
        del old["spent.train_seconds"]
        if any(key not in new or array.tobytes() != new[key].tobytes() for key, array in old.items()):
            differing.append(name)
    print(f"{len(runs) - len(differing)} of {len(runs)} runs are the same.")
    sys.exit(f"These differ: {', '.join(differing)}" if differing else 0)


if __name__ == "__main__":
    tyro.extras.subcommand_cli_from_dict({"train": train, "compare": compare})
