"""What the commands print for people. Whatever is a user's is quoted, so that a line can be pasted into a shell."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from subgoal.scoring import Results
from subgoal.storage import RunFolder


def digits(value: np.floating) -> float:
    """The fewest that a 32-bit number needs. In a map's own frame it is wider, but no more precise."""
    return float(str(value)) if value.dtype == np.float32 else round(float(value), 6)


def own_flags(env: str | None, parts: Sequence[str]) -> tuple[str, str]:
    """Those that name the user's code again."""
    return f" --env {shlex.quote(env)}" if env else "", f" --parts {shlex.join(parts)}" if parts else ""


def quoted(run: Path) -> str:
    return shlex.quote(f"./{run}" if str(run).startswith("-") else str(run))


def spent(results: Results) -> str:
    if "mean_return" in results:
        walked = "finished_rate" in results
        text = "Tracks finished {finished_rate:.0%}" if walked else "Success at the last step {final_success_rate:.0%}"
        text += "; mean return {mean_return:.4g}.\n"
        return (text + "Training took {env_steps:,} steps and {train_seconds:.0f} s.").format(**results)
    return "Training took {env_steps:,} steps, {collision_checks:,} collision checks and {train_seconds:.0f} s.".format(
        **results
    )


def report_training(results: Results, own: tuple[str, str], as_json: bool) -> None:
    if as_json:
        print(json.dumps(results))
        return
    folder, success = RunFolder(Path(results["run"])), results["success_by_planner"]
    run, (start, goal) = (
        quoted(folder.path),
        (" ".join(f"{x:.9g}" if abs(x) > 1e3 else f"{x:g}" for x in end) for end in results["example"].values()),
    )
    ways = {"full": "planner with search", "policy": "planner network", "none": "agent alone"}
    lines = [f"  {share:4.0%}  {ways[mode]:21}(--planner {mode})" for mode, share in success.items()]
    print(f"\nSuccess on {results['episodes']} unseen tasks:", *lines if len(lines) > 1 else [lines[0][:6]], sep="\n")
    print(f"""{spent(results)}

The run is in {folder.path}, and its pictures are in {folder.pictures}. Next:
  subgoal eval {run}{"".join(own)} --episodes 500
  subgoal plan {run}{own[1]} --start {start} --goal {goal}""")
    if results["env_steps"]:
        print(f"  subgoal resume {run}{''.join(own)} --steps {2 * results['env_steps']}")
