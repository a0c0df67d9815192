"""Writes each round's metrics as a row of a CSV file, and for TensorBoard."""

import csv
import io
import time
from pathlib import Path
from typing import Any

from subgoal.core.files import write_atomically, writing
from subgoal.core.values import Metrics


class Log:
    """It goes on from a checkpoint's `rows` and `env_steps`, and drops whatever was logged after those."""

    def __init__(self, table: Path, board: Path, rows: list[Metrics], env_steps: int) -> None:
        # Slow to import. Its usual writer has a thread, which a full disk would kill and leave training to hang.
        from tensorboardX.event_file_writer import EventsWriter

        self._table, self._board, self._rows = table, board, rows
        self._columns: dict[str, float] = {}
        with writing(board):
            board.mkdir(exist_ok=True)
            self._events = EventsWriter(str(board.resolve() / "events"), f".{env_steps}")
        self._event(env_steps + 1, session_log={"status": "START"})

    def add(self, metrics: Metrics) -> None:
        self._rows.append(metrics)
        if metrics.keys() <= self._columns.keys():
            with writing(self._table), self._table.open("a", encoding="utf-8", newline="") as file:
                csv.DictWriter(file, list(self._columns)).writerow(_cells(metrics))
        else:
            self._rewrite()
        values = [{"tag": name, "simple_value": value} for name, value in metrics.items()]
        self._event(int(metrics["env_steps"]), summary={"value": values})

    def close(self) -> None:
        with writing(self._board):
            self._events.close()

    def _event(self, step: int, **content: Any) -> None:
        from tensorboardX.proto.event_pb2 import Event

        with writing(self._board):
            self._events.write_event(Event(wall_time=time.time(), step=step, **content))
            self._events.flush()

    def _rewrite(self) -> None:
        self._columns = {name: value for row in self._rows for name, value in row.items()}
        text = io.StringIO()
        writer = csv.DictWriter(text, list(self._columns))
        writer.writeheader()
        writer.writerows(map(_cells, self._rows))
        write_atomically(self._table, text.getvalue().encode())


def _cells(metrics: Metrics) -> dict[str, str]:
    return {name: f"{value:.0f}" if value == int(value) else f"{value:.6g}" for name, value in metrics.items()}
