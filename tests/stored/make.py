"""Stores small runs that succeed, for a format that has been released: `python tests/stored/make.py FORMAT [NAME…]`.

Run it once, with that release installed. Each run's expected.json says what that release made of it.
"""

import contextlib
import json
import shutil
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
import toys
from log_files import episodes_of

import subgoal

HOOK = ".....\n####.\n.....\n"
SMALL = {"width": 32, "updates_per_step": 0.25}
GYM = {"gym": {"test_tasks": 20, "action_share": 1.0}, "agent": SMALL, "round_steps": 1600}
GYM |= {"planner": {"width": 32, "updates": 100}, "curriculum": {"imitation": 0.0}}
LOGS = {"preset": "smoke", "offline": {"updates": 2000}, "planner": {"updates": 100}}
MAZE = {"map": "hook.txt", "maze": {"test_tasks": 20, "rays": 8}, "cost": {"memory": 2000}}


def wandering():
    env, rng, episodes = toys.Screen(), np.random.default_rng(0), []
    for seed in range(40):
        seen, actions = [env.reset(seed=10**6 + seed)[0]["observation"].copy()], []
        heading = 0
        for _ in range(150):
            stalled = len(seen) < 2 or np.linalg.norm(seen[-1] - seen[-2]) < 0.05
            heading = rng.uniform(0, 7) if stalled else heading + rng.normal(0, 0.3)
            actions.append(np.float32(np.array([np.cos(heading), np.sin(heading)]) * [2.5, 20] + [2.5, -10]))
            seen.append(env.step(actions[-1])[0]["observation"].copy())
        episodes.append({"observations": seen, "actions": actions})
    return episodes


def runs():
    landmarks = {"planner": GYM["planner"] | {"directed": False}, "cost": {"memory": 2000}}
    landmarks["agent"] = SMALL | {"replay": 16_000}
    imitating = {"agent": {"learning_rate": 3e-3, "discount": 0.9, "batch": 64}, "preset": "smoke"}
    paper = {"agent": {"width": 32, "learning_rate": 2e-3, "replay": 4000}, "planner": {"width": 16, "updates": 20}}
    paper |= {"cost": {"width": 16, "updates": 100, "memory": 2000, "first_pairs": 2000}, "preset": "paper"}
    return {
        "places": (toys.Screen, GYM | {"steps": 9600}),
        "discrete": (toys.Buttons, GYM | {"steps": 12_800}),
        "landmarks": (toys.Screen, GYM | landmarks | {"steps": 32_000}),
        "logs": (toys.Screen, LOGS | {"data": wandering(), "gym": {"test_tasks": 20}}),
        "logs-alone": (None, LOGS | {"data": wandering(), "goal_columns": (0, 1), "tolerance": 0.3}),
        "gcbc": (
            toys.Field,
            imitating
            | {"method": "gcbc", "data": episodes_of(200, 15, 1.0)}
            | {"offline": {"updates": 1500}, "gym": {"test_tasks": 20}},
        ),
        "maze": (
            "maze-point",
            MAZE
            | {"steps": 16_000, "agent": SMALL | {"replay": 4000}, "planner": {"width": 32}}
            | {"curriculum": {"imitation": 0.0}},
        ),
        "paper": ("maze-point", MAZE | paper | {"steps": 60_000}),
        "navigator": (
            "maze-drive",
            {"map": "hook.txt", "resolution": 1.2, "maze": {"test_tasks": 10}, "navigator": {"width": 64}}
            | {"steps": 240_000, "round_steps": 80_000},
        ),
    }


def store(name, task, settings):
    results = subgoal.train(task, out=name, evaluations=1, progress=False, **settings)
    for spare in ("previous.safetensors", ".lock"):
        Path(name, spare).unlink(missing_ok=True)
    shutil.rmtree(Path(name, "tensorboard"), ignore_errors=True)
    success = {}
    for mode in ("full", "policy", "none"):
        with contextlib.suppress(subgoal.InputError):
            env = task if callable(task) else None
            success[mode] = subgoal.evaluate(name, planner=mode, env=env)["success_rate"]
    expected = {"success": success, "plan": subgoal.load(name).plan(**results["example"]).status}
    Path(name, "expected.json").write_text(json.dumps(expected) + "\n")
    print(name, expected, flush=True)


if __name__ == "__main__":
    (folder := Path(__file__).parent / f"format-{sys.argv[1]}").mkdir(exist_ok=True)
    with contextlib.chdir(folder):
        Path("hook.txt").write_text(HOOK)
        for name, (task, settings) in runs().items():
            if name in sys.argv[2:] or not sys.argv[2:]:
                store(name, task, settings)
        Path("hook.txt").unlink()
