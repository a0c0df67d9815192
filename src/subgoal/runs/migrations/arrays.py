"""The arrays that earlier formats lack, or hold in another form."""

import re

import numpy as np

from subgoal.envs.episodes import Episode, task_id
from subgoal.logs.episodes import Logs

ADDED_LATER = (*(f"map.margins.{side}" for side in range(4)), "met", "logs.failed", "state.planner.taught")
"""Where a file has none of these, its template's stays."""
LAST_LAYER = re.compile(r"(weights|state)\.planner\.net\.(.+\.)?(weights|biases)\.2")


def current(name: str, array: np.ndarray, template: np.ndarray) -> np.ndarray:
    """A network over landmarks lacked the second half of its embedding. With zeros there, costs stay symmetric."""
    if LAST_LAYER.fullmatch(name) and array.ndim and (2 * array.shape[-1],) == np.shape(template)[-1:]:
        return np.concatenate([array, np.zeros_like(array)], -1)
    return array


def whole_logs(logs: Logs) -> Logs:
    """Up to format 2, logs knew of no failure."""
    return logs if len(logs.failed) else logs._replace(failed=np.zeros(len(logs.last), bool))


def ids_of(episode: Episode) -> list[int]:
    """Under which a run may have noted that it met an episode's task. Format 2 went by its ends alone."""
    return [episode.task, task_id(episode.start, episode.goal, episode.seed)]
