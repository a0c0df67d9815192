"""Writes a report: one page that needs no other file, with its tables as CSV and its figures as PDF."""

import base64
import csv
import io
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib.figure import Figure

from subgoal.commands.report import charts
from subgoal.commands.report.compare import MEASURES, Series, depth_ablations, grouped, overall, victories
from subgoal.commands.report.curves import read_curves
from subgoal.commands.report.records import Record, find_runs, read_run
from subgoal.core.values import Results
from subgoal.errors import InputError

GIVEN = {"map": "map", "collision_query": "collision query", "ranges": "range readings"}
MOST_TREES = 3
"""For one task. Each adds a quarter of a megabyte to the page."""
OWN_FILE = re.compile(r"report\.html|(runs|summary|curves|overall)\.csv|(curves|overall|rrt|depth)-[\d-]+\.pdf")


def write(runs: list[Path], tables: list[Path], out: Path, with_arguments: bool) -> Results:
    records = []
    unread = []
    _check_folder(out, tables)
    for folder in find_runs(runs):
        try:
            records.append(read_run(folder, with_arguments))
        except (InputError, OSError) as error:
            cause = str(error).replace(f"{folder.path}{os.sep}", "").replace(str(folder.path), "it")
            cause = re.sub(r"(env_kwargs|options) cannot be .*", r"\1 cannot be read", cause)
            unread.append(f"{folder.path.name}: {cause}")
    records += [record for path in tables for record in read_curves(path)]
    if not records:
        raise InputError(unread[0] if unread else "name at least one run")
    tasks = grouped(records)
    made = dict[str, bytes]()
    everything = [series for peers in tasks.values() for series in peers]
    aggregates = overall(tasks)
    looks = charts.styles([series.label for series in everything])

    def shown(name: str, figure: Figure) -> str:
        made[f"{name}.pdf"] = _saved(figure, "pdf", {"CreationDate": None})
        return _embedded(_saved(figure, "svg", {"Date": None}), "svg+xml")

    template = jinja2.Environment(autoescape=True).from_string(
        files(__package__).joinpath("page.html").read_text("utf-8")
    )
    page = template.render(
        records=records,
        unread=unread,
        unfinished=sum(record.results is None for record in records),
        overall=[
            (*pair, shown(f"overall-{n}", charts.intervals(pair[1], looks))) for n, pair in enumerate(aggregates, 1)
        ],
        sections=[_section(n, peers, looks, shown) for n, peers in enumerate(tasks.values(), 1)],
        measures=MEASURES,
        percent="{:.0%}".format,
        given=_given,
    )
    scores = (
        {"tasks": "; ".join(names), "method": label, "iqm": score.middle, "low": score.low, "high": score.high}
        for names, table in aggregates
        for label, score in table.items()
    )
    made |= {"runs.csv": _csv(_run_rows(everything)), "summary.csv": _csv(map(_summary_row, everything))}
    made |= {
        "curves.csv": _csv(_curve_rows(everything)),
        "overall.csv": _csv(scores),
        "report.html": page.encode(errors="replace"),
    }
    out.mkdir(parents=True, exist_ok=True)
    for stale in [path for path in out.iterdir() if OWN_FILE.fullmatch(path.name) and path.name not in made]:
        stale.unlink()
    for name, content in made.items():
        (out / name).write_bytes(content)
    marked = [f"{series.label} on {series.task}: {mark}" for series in everything for mark in series.marks]
    unfinished = [record.name for record in records if record.results is None]
    return {
        "page": str(out / "report.html"),
        "files": sorted(made),
        "unfinished": unfinished,
        "not_comparable": marked,
        "unread": unread,
    }


def _check_folder(out: Path, tables: list[Path]) -> None:
    """An earlier report is replaced, and nothing else."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file; --out is the folder that the report goes in")
    taken = [path for path in out.glob("*") if OWN_FILE.fullmatch(path.name)]
    page = out / "report.html"
    ours = page.is_file() and b"<title>subgoal report</title>" in page.read_bytes()
    if lost := [path for path in taken if not ours or any(path.resolve() == table.resolve() for table in tables)]:
        raise InputError(f"the report would overwrite {lost[0]}; choose another --out")


def _section(
    number: int, peers: list[Series], looks: dict[str, dict[str, Any]], shown: Callable[[str, Figure], str]
) -> Results:
    relative = [series for series in peers if series.figures.keys() & charts.RELATIVE.keys()]
    pictures = [(series.label, path) for series in peers if (path := series.records[0].picture)][:MOST_TREES]
    return {
        "task": peers[0].task,
        "peers": peers,
        "image": shown(f"curves-{number}", charts.curves(peers, looks)),
        "relative": shown(f"rrt-{number}", charts.against_rrt(relative, looks)) if len(relative) > 1 else None,
        "depths": [
            (ablation[max(ablation)].label, shown(f"depth-{number}-{n}", charts.depths(ablation)))
            for n, ablation in enumerate(depth_ablations(peers), 1)
        ],
        "columns": [key for key in MEASURES if any(key in series.figures for series in peers)],
        "victories": victories(peers),
        "contested": len({series.ours for series in peers if series.done}) == 2,
        "trees": [(label, _embedded(path.read_bytes(), "png")) for label, path in pictures],
    }


def _given(record: Record) -> str:
    return ", ".join(GIVEN[name] for name, has in record.given.items() if has) or (
        "none" if record.config else "not known"
    )


def _summary_row(series: Series) -> Results:
    first = series.records[0]
    _, low, high = series.success or (np.nan,) * 3
    row = {"task": series.task, "method": series.label, "seeds": len(series.done), "budget": first.budget}
    row |= {"given": _given(first), "success_low": low, "success_high": high}
    return row | {key: series.figures.get(key) for key in MEASURES} | {"not_comparable": "; ".join(series.marks)}


def _run_rows(everything: list[Series]) -> Iterator[Results]:
    keys = (
        "success_rate",
        "distinct_tasks",
        "tasks_met_in_training",
        "env_steps",
        "train_seconds",
        "collision_checks",
        "checks_per_task",
        "query_ms",
    )
    for series in everything:
        for record in series.records:
            row = {"run": record.name, "task": series.task, "method": series.label, "seed": record.seed}
            marks = "; ".join(dict.fromkeys(record.marks + series.marks))
            yield (
                row
                | {key: (record.results or {}).get(key) for key in keys}
                | {"settings": record.settings, "marks": marks}
            )


def _curve_rows(everything: list[Series]) -> Iterator[Results]:
    """In the form that `--curves` reads."""
    for series in everything:
        for record in series.records:
            for steps, seconds, success in record.curve.tolist():
                run = {"method": series.label, "task": series.task, "seed": record.seed}
                yield run | {"env_steps": steps, "seconds": seconds, "success_rate": success}


def _csv(rows: Iterable[Results]) -> bytes:
    def cell(value: Any) -> Any:
        """A spreadsheet would run text that starts like a formula."""
        if isinstance(value, str):
            return "'" + value if re.match(r"\s*[=+\-@]|[\t\r]", value) else value
        return "" if value is None or np.isnan(value) else int(value) if value == int(value) else float(f"{value:.6g}")

    text = io.StringIO()
    rows = list(rows)
    table = [*(list(row) for row in rows[:1]), *([*map(cell, row.values())] for row in rows)]
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(table)
    return text.getvalue().encode(errors="replace")


def _saved(figure: Figure, kind: str, metadata: Results) -> bytes:
    with warnings.catch_warnings(action="ignore"):  # about letters in a user's label that the font lacks
        figure.savefig(content := io.BytesIO(), format=kind, metadata=metadata)
    return content.getvalue()


def _embedded(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
