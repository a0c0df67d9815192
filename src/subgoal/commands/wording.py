"""What the commands print for people. Whatever is a user's is quoted, so that a line can be pasted into a shell."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from subgoal.core.values import Results
from subgoal.runs.folder import RunFolder

WAYS_TO_ACT = {"full": "planner with search", "policy": "planner network", "none": "agent alone"}


class OwnCode(NamedTuple):
    """What a later command must name again."""

    env: str | None
    parts: Sequence[str]
    test_env: str | None = None

    @property
    def flags(self) -> str:
        env = f" --env {shlex.quote(self.env)}" if self.env else ""
        env += f" --test-env {shlex.quote(self.test_env)}" if self.test_env and ":" in self.test_env else ""
        return env + (f" --parts {shlex.join(self.parts)}" if self.parts else "")


def quoted(run: Path) -> str:
    return shlex.quote(f"./{run}" if str(run).startswith("-") else str(run))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def digits_for(places: np.ndarray) -> int:
    """The significant digits that show six of the differences between some places, however far off they lie."""
    span = np.ptp(places, axis=0).max() if len(places) else 0
    return 6 + (int(np.log10(max(abs(places).max() / span, 1))) if span else 6)


def without_values(arguments: str) -> str:
    """A JSON object's names alone. Its values may be keys or passwords."""
    return json.dumps(dict.fromkeys(json.loads(arguments), "..."))


def tested_on(results: Results) -> str:
    """Calls tasks unseen only if they are known to be."""
    episodes = results["episodes"]
    met = results.get("tasks_met_in_training")
    distinct = results.get("distinct_tasks") or episodes
    text = counted(distinct, "unseen task" if met == 0 else "task")
    if distinct < episodes:
        text = f"{episodes:,} episodes of {counted(distinct, 'distinct task')}"
    if met is None:
        return f"{text}, which training may have met"
    return f"{text}, of which training met {met:,}" if met or distinct < episodes else text


def spent_in_words(results: Results) -> str:
    if "mean_return" not in results:
        checks = ", {collision_checks:,} collision checks" if results["collision_checks"] else ""
        return f"Training took {{env_steps:,}} steps{checks} and {{train_seconds:.0f}} s.".format(**results)
    walked = "finished_rate" in results
    text = "Tracks finished {finished_rate:.0%}" if walked else "Success at the last step {final_success_rate:.0%}"
    text += "; mean return {mean_return:.4g}.\nTraining took {env_steps:,} steps and {train_seconds:.0f} s."
    return text.format(**results)


def held_out_in_words(figures: Results) -> str:
    text = "There is no environment to test in, so there is no success rate."
    if not figures["episodes"]:
        return text
    return (
        f"{text} Of {counted(figures['episodes'], 'episode')}, the other episodes' tracks alone join the "
        f"ends of {figures['routes_found']:.0%}. The agent's actions in them differ from the logged ones by "
        f"{figures['action_error']:.2g} (root mean square)."
    )


def _success_in_words(results: Results) -> list[str]:
    if "held_out" in results:
        return [f"\n{held_out_in_words(results['held_out'])}"]
    scores = [
        f"  {share:4.0%}  {WAYS_TO_ACT[mode]:21}(--planner {mode})"
        for mode, share in results["success_by_planner"].items()
    ]
    return [
        f"\nSuccess on {tested_on(results)}:",
        *(scores if len(scores) > 1 else [f"  {results['success_rate']:4.0%}"]),
    ]


def after_training(results: Results, own: OwnCode) -> str:
    folder = RunFolder(Path(results["run"]))
    run = quoted(folder.path)
    example = list(results["example"].values())
    digits = digits_for(np.array([end[: min(map(len, example))] for end in example]))
    start, goal = (
        " ".join(np.format_float_positional(x, digits, fractional=False, trim="-") for x in end) for end in example
    )
    lines = [
        *_success_in_words(results),
        spent_in_words(results),
        *(
            [f"A place holds the goal's numbers, and {results['place']['said']}  (--planner.place)"]
            if "place" in results
            else []
        ),
        *([f"The likeliest cause of failure: {results['diagnosis']['said']}"] if "diagnosis" in results else []),
        f"The run is in {folder.path}. Next:",
        f"  subgoal show {run}{own._replace(test_env=None).flags}",
        f"  subgoal export {run} --out policy"
        if "held_out" in results
        else f"  subgoal eval {run}{own.flags} --episodes 500",
        f"  subgoal plan {run}{own._replace(env=None, test_env=None).flags} --start {start} --goal {goal}",
    ]
    if results["env_steps"]:
        lines.append(f"  subgoal resume {run}{own.flags} --steps {2 * results['env_steps']}")
    return "\n".join(lines)
