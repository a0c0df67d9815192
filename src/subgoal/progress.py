"""The progress bar, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from subgoal.config import Config
from subgoal.types import Metrics


@contextmanager
def progress_bar(config: Config, done: int, shown: bool) -> Iterator[Callable[[Metrics], None]]:
    """Gives a function to call with each round's metrics. Where there is no terminal it prints a line for each test."""
    task, budget, unit = config.task, config.budget, config.counted.rpartition("_")[2]
    console = Console(stderr=True, quiet=not shown, highlight=False, markup=False, emoji=False)
    steps = TextColumn("{task.completed:,.0f}/{task.total:,.0f} " + unit + "  success {task.fields[success]}")
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        steps,
        TimeElapsedColumn(),
        "left",
        TimeRemainingColumn(),
    )
    with Progress(*columns, console=console, disable=not console.is_terminal, redirect_stdout=False) as bar:
        line = bar.add_task(task, total=budget, completed=done, success="–")

        def show(metrics: Metrics) -> None:
            bar.update(line, completed=metrics[config.counted])
            if "success_rate" in metrics:
                bar.update(line, success=f"{metrics['success_rate']:.0%}")
                if not console.is_terminal:
                    left = bar.tasks[0].time_remaining
                    text = f"{metrics[config.counted]:,}/{budget:,} {unit}  success {metrics['success_rate']:.0%}"
                    console.print(f"{task}  {text}" + (f"  {left:.0f} s left" if left else ""))

        yield show
