"""The progress bar, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from subgoal.commands.wording import counted
from subgoal.core.values import Budget, Metrics


@contextmanager
def progress_bar(task: str, budget: Budget, done: int, shown: bool) -> Iterator[Callable[[Metrics], None]]:
    """Gives a function to call with each round's metrics. Where there is no terminal it prints a line for each test."""
    console = Console(stderr=True, quiet=not shown, highlight=False, markup=False, emoji=False)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.completed:,.0f}/{task.total:,.0f} " + budget.noun + "  {task.fields[success]}"),
        TimeElapsedColumn(),
        "left",
        TimeRemainingColumn(),
    )
    with Progress(*columns, console=console, disable=not console.is_terminal, redirect_stdout=False) as bar:
        line = bar.add_task(task, total=budget.total, completed=done, success="")

        def show(metrics: Metrics) -> None:
            bar.update(line, completed=metrics[budget.unit])
            if "success_rate" not in metrics:
                return
            success = f"success {metrics['success_rate']:.0%} on {counted(int(metrics['test_tasks']), 'task')}"
            bar.update(line, success=success)
            if not console.is_terminal:
                left = bar.tasks[0].time_remaining
                text = f"{task}  {metrics[budget.unit]:,}/{budget.total:,} {budget.noun}  {success}"
                console.print(text + (f"  {left:.0f} s left" if left else ""), soft_wrap=True)

        yield show
