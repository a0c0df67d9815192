"""The arrays that earlier formats lack."""

import numpy as np

from subgoal.envs.episodes import Episode, task_id
from subgoal.logs.episodes import Logs

ADDED_LATER = (*(f"map.margins.{side}" for side in range(4)), "met", "logs.failed")
"""Where a file has none of these, its template's stays."""


def whole_logs(logs: Logs) -> Logs:
    """Up to format 2, logs knew of no failure."""
    return logs if len(logs.failed) else logs._replace(failed=np.zeros(len(logs.last), bool))


def ids_of(episode: Episode) -> list[int]:
    """Under which a run may have noted that it met an episode's task. Format 2 went by its ends alone."""
    return [episode.task, task_id(episode.start, episode.goal, episode.seed)]
