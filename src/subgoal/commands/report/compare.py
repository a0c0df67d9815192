"""Groups runs by task and method, says which can be compared, and works out the figures."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from rliable import library, metrics

from subgoal.commands.report.records import Record
from subgoal.methods.registry import method_entry

RESAMPLES = 2000


class Interval(NamedTuple):
    middle: float
    low: float
    high: float


class Measure(NamedTuple):
    title: str
    form: str
    victory: str = ""
    """What a baseline that does better than our method has."""
    higher_is_better: bool = False


MEASURES = {
    "success": Measure("Success", "{:.1%}", "more success", True),
    "policy": Measure("Without search", "{:.1%}"),
    "none": Measure("Agent alone", "{:.1%}"),
    "steps_to_90": Measure("Steps to 90%", "{:,.0f}", "fewer steps to 90%"),
    "train_seconds": Measure("Training, s", "{:,.0f}"),
    "path_vs_rrt": Measure("Path ÷ RRT*", "{:.2f}", "shorter paths"),
    "checks_per_task": Measure("Checks a task", "{:,.0f}", "fewer collision checks"),
    "checks_vs_rrt": Measure("Checks ÷ RRT*", "{:.2g}"),
    "query_ms": Measure("Query, ms", "{:,.1f}", "quicker queries"),
}


@dataclass(eq=False)
class Series:
    """One method with one set of settings on one task."""

    task: str
    label: str
    records: list[Record]
    marks: list[str] = field(default_factory=list)
    """Why it is not comparable with the others on its task."""
    figures: dict[str, float] = field(default_factory=dict)
    success: Interval | None = None

    @property
    def done(self) -> list[Record]:
        return [record for record in self.records if record.results]

    @property
    def method(self) -> str | None:
        return self.records[0].config.method if self.records[0].config else None

    @property
    def ours(self) -> bool:
        return self.method is not None and method_entry(self.method).ours

    @property
    def untrained(self) -> bool:
        """As RRT* is, which the others' paths and checks are compared with."""
        return self.method is not None and method_entry(self.method).unit == "rounds"

    @property
    def caveats(self) -> list[str]:
        """What its finished runs are marked with, that does not keep it from being compared."""
        return list(dict.fromkeys(mark for record in self.done for mark in record.marks if mark not in self.marks))

    def of(self, key: str) -> list[Any]:
        return [(record.results or {}).get(key) for record in self.done]


def grouped(records: list[Record]) -> dict[str, list[Series]]:
    """By task, our method first."""
    task_names = _told_apart((record.task, record.task_key) for record in records if record.config)
    groups: dict[tuple[str, ...], list[Record]] = defaultdict(list)
    for record in sorted(records, key=lambda record: (record.task, _rank(record), record.label, record.seed)):
        record.task = task_names.get((record.task, record.task_key), record.task)
        groups[record.task, record.label, record.settings, record.budget, record.method_key].append(record)
    tasks: dict[str, list[Series]] = defaultdict(list)
    for (task, label, settings, budget, _), own in groups.items():
        twins = [key for key in groups if key[:2] == (task, label)]
        config = own[0].config
        named = config and config.name and len({key[2] for key in twins}) == 1
        apart = [
            "" if named else settings,
            budget if len({key[3] for key in twins}) > 1 else "",
            "CSV" if len(twins) > 1 and not config else "",
        ]
        tasks[task].append(Series(task, ", ".join(filter(None, [label, *apart])), own))
    for peers in tasks.values():
        labels = _told_apart((series.label, series.records[0].method_key) for series in peers)
        _mark(peers)
        reference = next((series for series in peers if series.untrained and series.done), None)
        for series in peers:
            series.label = labels[series.label, series.records[0].method_key]
            if series.done:
                series.success = interval(np.array(series.of("success_rate"))[:, None], np.mean)
                series.figures = _figures(series, reference)
    return tasks


def _told_apart(keyed: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """Numbers the names that stand for more than one thing."""
    keys: dict[str, list[str]] = defaultdict(list)
    for name, key in dict.fromkeys(keyed):
        keys[name].append(key)
    return {
        (name, key): f"{name} (variant {number})" if len(own) > 1 else name
        for name, own in keys.items()
        for number, key in enumerate(own, 1)
    }


def interval(scores: np.ndarray, statistic: Callable[[np.ndarray], Any]) -> Interval:
    """A 95% bootstrap interval, stratified over the tasks on the second axis. NaN where there is one run."""
    if len(scores) < 2:
        return Interval(float(statistic(scores)), np.nan, np.nan)
    state = np.random.get_state()  # noqa: NPY002  # rliable draws from the global generator, whatever it is passed
    np.random.seed(0)  # noqa: NPY002
    try:
        middle, ends = library.get_interval_estimates(
            {"": scores}, lambda rows: np.array([statistic(rows)]), reps=RESAMPLES
        )
    finally:
        np.random.set_state(state)  # noqa: NPY002
    return Interval(float(middle[""][0]), *ends[""][:, 0].tolist())


def overall(tasks: dict[str, list[Series]]) -> list[tuple[list[str], dict[str, Interval]]]:
    """The interquartile mean of success, for each set of tasks that some methods have all run, comparably.

    It needs equally many seeds on each task, so a method counts with as many as it has on all.
    """
    scores: dict[str, dict[str, list[float]]] = defaultdict(dict)
    for series in (series for peers in tasks.values() for series in peers if series.done and not series.marks):
        scores[series.label][series.task] = series.of("success_rate")
    tables = []
    for names in sorted(dict.fromkeys(map(tuple, scores.values())), key=len, reverse=True):
        rivals = {label: [own[name] for name in names] for label, own in scores.items() if own.keys() >= set(names)}
        if len(rivals) > 1 or len(scores) == 1:
            runs = {label: np.array(list(zip(*columns, strict=False))) for label, columns in rivals.items()}
            tables.append((list(names), {label: interval(rows, metrics.aggregate_iqm) for label, rows in runs.items()}))
    return tables


def depth_ablations(peers: list[Series]) -> list[dict[int, Series]]:
    """The sets of series that differ in nothing but the planner's depth, by depth."""
    groups: dict[str, dict[int, Series]] = defaultdict(dict)
    for series in peers:
        first = series.records[0]
        if series.done and series.ours and first.config and (depth := getattr(first.config.planner, "depth", 0)):
            groups[first.depth_key][depth] = series
    return [dict(sorted(group.items())) for group in groups.values() if len(group) > 1]


def victories(peers: list[Series]) -> list[str]:
    """Where a baseline does better than our method. Other figures count only if it solves half as many tasks."""
    candidates = [series for series in peers if series.ours and series.done]
    ours = min(candidates, key=lambda series: bool(series.marks), default=None)
    lines = []
    for other in peers if ours else ():
        if ours and not other.ours and other.done:
            able = other.figures["success"] >= ours.figures["success"] / 2 and other.figures["success"] > 0
            wins = [text for key in MEASURES if (able or key == "success") and (text := _win(key, other, ours))]
            caveat = " (not comparable)" if other.marks or ours.marks else ""
            lines += [f"{other.label} beats {ours.label}{caveat} with {'; '.join(wins)}."] if wins else []
    return lines


def _win(key: str, other: Series, ours: Series) -> str | None:
    measure = MEASURES[key]
    if not measure.victory or key not in other.figures:
        return None
    theirs = other.figures[key]
    own = ours.figures.get(key, np.inf if key == "steps_to_90" else np.nan)
    texts = [measure.form.format(value) if np.isfinite(value) else "never" for value in (theirs, own)]
    better = theirs > own if measure.higher_is_better else theirs < own
    return f"{measure.victory} ({texts[0]} against {texts[1]})" if better and texts[0] != texts[1] else None


def _rank(record: Record) -> tuple[bool, ...]:
    config = record.config
    if config is None:
        return (True,) * 3
    return not method_entry(config.method).ours, config.preset != "default", bool(record.settings)


def _test_seeds(series: Series) -> frozenset[int]:
    return frozenset(record.config.maze_seed for record in series.done if record.config)


def _mark(peers: list[Series]) -> None:
    """Against what most of a task's methods share."""
    peers = [series for series in peers if series.done]
    budgets = Counter(series.records[0].budget for series in peers if series.records[0].budget.endswith("steps"))
    seeds = Counter(_test_seeds(series) for series in peers if series.method)
    for series in peers:
        budget = series.records[0].budget
        if budget in budgets and budget != (usual := budgets.most_common(1)[0][0]):
            series.marks.append(f"trained for {budget}, not {usual}")
        if series.method is None:
            series.marks += series.records[0].marks
        elif _test_seeds(series) != seeds.most_common(1)[0][0]:
            series.marks.append("tested on other tasks: its maze seeds differ")
        if len({(record.seed, record.config and record.config.maze_seed) for record in series.done}) < len(series.done):
            series.marks.append("a seed is counted twice")


def _figures(series: Series, reference: Series | None) -> dict[str, float]:
    """Means over the seeds. One that does not apply is left out."""
    modes = [modes or {} for modes in series.of("success_by_planner")]
    values = {key: series.of(key) for key in ("train_seconds", "checks_per_task", "query_ms")}
    values |= {"success": series.of("success_rate")} | {
        mode: [each.get(mode) for each in modes] for mode in ("policy", "none")
    }
    if series.records[0].budget.endswith("steps"):
        values["steps_to_90"] = [next(iter(record.curve[record.curve[:, 2] >= 0.9, 0]), None) for record in series.done]
    if not series.records[0].given.get("collision_query"):
        del values["checks_per_task"]
    figures = {
        key: float(np.mean(each)) for key, each in values.items() if None not in each and np.isfinite(each).all()
    }
    if reference and series.method:
        if "checks_per_task" in figures and (theirs := np.mean(reference.of("checks_per_task"))):
            figures["checks_vs_rrt"] = figures["checks_per_task"] / theirs
        if (ratio := _path_ratio(series, reference)) is not None:
            figures["path_vs_rrt"] = ratio
    return figures


def _path_ratio(series: Series, reference: Series) -> float | None:
    """Total length over RRT*'s, on the test tasks that both solved."""
    own, theirs = (
        [
            (record.config and record.config.maze_seed, lengths)
            for record, lengths in zip(each.done, each.of("path_lengths"), strict=True)
        ]
        for each in (series, reference)
    )
    known = dict(theirs)
    pairs = [
        pair for seed, lengths in own for pair in zip(lengths or [], known.get(seed) or [], strict=False) if all(pair)
    ]
    return float(np.divide(*np.sum(pairs, 0))) if pairs else None
