"""The `subgoal` command. Exit codes: 0 done, 1 no route or a failed run, 2 bad input, 130 interrupted."""

import contextlib
import gc
import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version

from subgoal.commands.check import Check
from subgoal.commands.command import Command, Outcome
from subgoal.commands.evaluate import Eval
from subgoal.commands.export.command import Export
from subgoal.commands.map import InspectMap
from subgoal.commands.plan import PlanRoute
from subgoal.commands.report.command import WriteReport
from subgoal.commands.resume import Resume
from subgoal.commands.show import Show
from subgoal.commands.sweep.command import Sweep
from subgoal.commands.train import Train
from subgoal.core.text import printable
from subgoal.errors import InputError, RunError
from subgoal.runs.signals import on_stop

COMMANDS: dict[str, type[Command]] = {
    "train": Train,
    "resume": Resume,
    "eval": Eval,
    "plan": PlanRoute,
    "show": Show,
    "check": Check,
    "map": InspectMap,
    "export": Export,
    "sweep": Sweep,
    "report": WriteReport,
}


def main(arguments: list[str] | None = None) -> int:
    """Without arguments it is the whole program, and standard output stays shut to others until the process ends."""
    name, *flags = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")
    if arguments is None:
        gc.freeze()  # or each search for cycles would go through all that the imports made. None of it is a user's
    as_json = "--json" in (name, *flags)
    failure: BaseException | None
    try:
        data, text, failure = _run(name, flags)
    except (Exception, KeyboardInterrupt) as error:
        data = {}
        text = ""
        failure = error
    cause = " ".join(str(failure).splitlines()) or type(failure).__name__
    if failure:
        data = data | {"ok": False, "error": cause}
    if as_json or text:
        print(json.dumps(data) if as_json else printable(text), flush=True)
    if arguments is None:
        os.dup2(2, 1)  # a library's C buffers and exit handlers have yet to print
    if failure is None:
        return 0
    if isinstance(failure, KeyboardInterrupt):
        return 130
    if not isinstance(failure, InputError | RunError | OSError | MemoryError):
        raise failure
    print("subgoal:", printable(cause), file=sys.stderr)
    return 2 if isinstance(failure, InputError) else 1


def _run(name: str, flags: list[str]) -> Outcome:
    if name in ("-h", "--help"):
        lines = (
            f"  {verb:8}{str(command.__doc__).partition('. ')[0].rstrip('.')}." for verb, command in COMMANDS.items()
        )
        return Outcome({}, "\n".join(["usage: subgoal COMMAND [--help]\n", *lines]))
    if name == "--version":
        return Outcome({"version": version("subgoal")}, version("subgoal"))
    if name not in COMMANDS:
        raise InputError(f"unknown command {name!r}; choose from {', '.join(COMMANDS)}")
    command = COMMANDS[name].parse(name, flags)
    with _output_to_errors(), on_stop():
        return command()


@contextmanager
def _output_to_errors() -> Iterator[None]:
    """Keeps what a simulator prints out of our standard output, be it through Python or straight to the descriptor."""
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)
