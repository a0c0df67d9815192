"""`subgoal export`."""

from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits
from tyro.conf import FlagCreatePairsOff, Positional

from subgoal.commands.command import Command, Outcome
from subgoal.core.extras import require
from subgoal.core.values import Results
from subgoal.envs.family import Source
from subgoal.errors import InputError
from subgoal.methods.registry import method_entry
from subgoal.runs.folder import RunFolder
from subgoal.runs.run import Run


def export(run: str | Path, out: str | Path, *, env: Source | None = None, with_arguments: bool = False) -> Results:
    """Writes a policy that runs on NumPy and onnxruntime. Raises RunError if its actions differ from the live one's.

    The values of the environment's arguments are left out, unless `with_arguments`.
    """
    write = require("subgoal.commands.export.writing:write")
    config = RunFolder.existing(run).config()
    if method_entry(config.method).acting is None or config.own_parts:
        raise InputError(
            "export is for runs of navigator, and of copilot with an agent, a planner and a cost model of ours"
        )
    with Run.open(run, env) as opened, threadpool_limits(1, "blas"):
        return write(opened, Path(out).expanduser(), with_arguments)


@dataclass(frozen=True, kw_only=True)
class Export(Command):
    """Write a policy that runs on NumPy and onnxruntime."""

    run: Positional[Path]
    """A run folder."""
    out: Path
    """A new folder."""
    env: str | None = None
    """module:function or module:Id, if the run trained on your own code."""
    with_arguments: FlagCreatePairsOff[bool] = False
    """Keep the values of --env-kwargs in the manifest. They may be secrets."""

    def __call__(self) -> Outcome:
        result = export(**self.arguments)
        text = "Its actions match the policy's to within {largest_difference:.2g} over {steps_compared:,} steps."
        return Outcome(result, f"Wrote {', '.join(result['files'])} to {self.out}.\n{text.format(**result)}")
