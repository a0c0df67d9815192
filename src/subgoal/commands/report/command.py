"""`subgoal report`."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tyro.conf import FlagCreatePairsOff, Positional

from subgoal.commands.command import Command, Outcome
from subgoal.core.extras import require
from subgoal.core.values import Results

Locations = Iterable[str | Path] | str | Path


def report(
    runs: Locations, out: str | Path = "report", *, curves: Locations = (), with_arguments: bool = False
) -> Results:
    """Writes a page that compares runs, and other libraries' `curves`. A folder stands for all the runs below it.

    The values of environments' arguments and of parts' options are left out, unless `with_arguments`.
    """
    write = require("subgoal.commands.report.files:write")
    return write(_paths(runs), _paths(curves), Path(out).expanduser(), with_arguments)


def _paths(names: Locations) -> list[Path]:
    return [Path(name).expanduser() for name in ([names] if isinstance(names, str | Path) else names)]


@dataclass(frozen=True, kw_only=True)
class WriteReport(Command):
    """Write one page that compares runs."""

    runs: Positional[tuple[Path, ...]] = ()
    """Run folders, or folders that hold them."""
    curves: tuple[Path, ...] = ()
    """CSV files of other libraries' curves: method, task, seed, env_steps, success_rate and perhaps seconds."""
    out: Path = Path("report")
    """The folder for the page, its CSV tables and its PDF figures."""
    with_arguments: FlagCreatePairsOff[bool] = False
    """Show the values of --env-kwargs and of parts' options. They may be secrets."""

    def __call__(self) -> Outcome:
        result = report(**self.arguments)
        kinds = {"unread": "Unread", "unfinished": "Unfinished", "not_comparable": "Not comparable"}
        notes = [f"{title}: {text}" for kind, title in kinds.items() for text in result[kind]]
        return Outcome(result, "\n".join([*notes, result["page"]]))
