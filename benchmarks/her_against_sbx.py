"""Our `her` beside SBX's SAC with hindsight, at equal settings. Needs `pip install sbx-rl`.

It writes SBX's curve as a CSV file, which `subgoal report OUT --curves OUT/sbx.csv` draws beside ours.
"""

import time
from pathlib import Path

import tyro
from rivals import success, with_hindsight

import subgoal

TASK, STEPS = "PointMaze_Medium-v3", 100_000


def main(seed: int = 0, out: Path = Path("runs/her-against-sbx")) -> None:
    ours = subgoal.train(
        TASK, method="her", steps=STEPS, seed=seed, maze_seed=seed, evaluations=1, out=out / f"her-{seed}"
    )
    model, began = with_hindsight("sbx", TASK, seed, 2 * STEPS), time.monotonic()
    model.learn(STEPS)
    seconds, theirs = time.monotonic() - began, success(model, TASK, seed)
    (out / "sbx.csv").write_text(
        f"method,task,seed,env_steps,seconds,success_rate\nSBX,{TASK},{seed},{STEPS},{seconds:.0f},{theirs}\n"
    )
    print(f"her {ours['success_rate']:.0%} in {ours['train_seconds']:.0f} s; SBX {theirs:.0%} in {seconds:.0f} s")


if __name__ == "__main__":
    tyro.cli(main)
