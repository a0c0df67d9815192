"""Which columns of a table, or arrays of a file, hold what."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from subgoal.config.tasks import ColumnSettings
from subgoal.core.tables import plain_name
from subgoal.errors import InputError
from subgoal.logs.episodes import check_width, listed

EPISODES = "episode", "episode_index", "episode_id"
STEPS = "step", "frame_index", "timestep", "time_step", "step_index", "frame"
TIMES = "time", "timestamp", "stamp", "t", "time_s", "datetime"
STEMS = {"observation": ("obs", "observation", "observations"), "action": ("action", "actions")}
FLAGS = {
    "terminated": ("terminated", "terminations", "termination"),
    "truncated": ("truncated", "truncations", "truncation", "timeouts", "timeout"),
    "terminals": ("terminals", "terminal", "done", "dones", "next.done"),
    "valids": ("valids",),
    "success": ("success", "is_success", "next.success"),
    "reward": ("reward", "rewards", "next.reward"),
}
"""What says how an episode ended, and the names that it goes by."""


class Roles(NamedTuple):
    """Names of columns, as `plain_name` gives them."""

    episode: list[str] | None  # None where only flags end the episodes
    time: str | None
    observation: list[str]
    action: list[str]
    flags: dict[str, str]

    @classmethod
    def of(cls, header: Sequence[str], given: ColumnSettings, table: bool = True) -> "Roles":
        """Only a table's episodes and times are found by their names. Arrays are in order."""
        known = set(header)

        def first(names: Sequence[str]) -> str | None:
            return next((name for name in names if name in known), None)

        found = first(EPISODES) if table else None
        episode = _plain(given.episode) if given.episode is not None else [found] if found else None
        time = plain_name(given.time) if given.time else first((*STEPS, *TIMES)) if table else None
        observation = _plain(given.observation or ()) or _usual(header, "observation")
        action = _plain(given.action or ()) or _usual(header, "action")
        flags = {flag: name for flag, names in FLAGS.items() if (name := first(names))}
        flags = {flag: name for flag, name in flags.items() if name not in (*observation, *action)}
        if episode is None and flags.keys() <= {"success", "reward"}:
            lacks = "no header with a column named episode" if table else "it has no array terminals or timeouts"
            raise InputError(
                f"{lacks}, and it has {listed(header)}; name it with --columns.episode, "
                "or give that flag no name if all is one episode"
            )
        roles = cls(episode, time, observation, action, flags)
        counts = Counter(header)
        for name in roles.used:
            if counts[name] != 1:
                raise InputError(
                    f"it must have the column {name} once, not {counts[name]} times; it has {listed(header)}"
                )
        return roles

    @property
    def numbers(self) -> list[str]:
        return self.observation + self.action

    @property
    def used(self) -> list[str]:
        names = [*(self.episode or ()), *filter(None, [self.time]), *self.numbers, *self.flags.values()]
        return list(dict.fromkeys(names))


def landmarks_of_a_header(given: ColumnSettings) -> list[str]:
    """Names by which a table's header is told from its title."""
    own = [*(given.episode or ()), *(given.observation or ()), *(given.action or ())]
    return [*_plain(own), *EPISODES, *STEPS, *TIMES, "obs_0", "action_0", "action"]


def _plain(names: Sequence[str]) -> list[str]:
    return list(map(plain_name, names))


def _usual(header: Sequence[str], role: str) -> list[str]:
    """Numbered columns, such as obs_0; or one of lists; or LeRobot's, such as observation.state."""
    stems = "|".join(STEMS[role])
    matches = (re.fullmatch(rf"({stems})[_.\[]?([0-9]{{1,9}})\]?", name) for name in header)
    numbered = sorted((int(match[2]), match[0], match[1]) for match in matches if match)
    check_width(f"the {role}", len(numbered))
    counts = Counter(number for number, _, _ in numbered)
    for wanted in range(len(numbered)):
        if counts[wanted] != 1:
            raise InputError(
                f"the header must have the column {numbered[0][2]}_{wanted} once, not {counts[wanted]} times; "
                f"or name the columns with --columns.{role}"
            )
    whole = [name for name in STEMS[role] if name in header][:1]
    parts = [name for name in header if name.startswith(f"{role}.") and not name.startswith("observation.image")]
    if found := [name for _, name, _ in numbered] or whole or parts:
        return found
    raise InputError(
        f"it has no {STEMS[role][-1]} or {STEMS[role][0]}_0, only {listed(header)}; name them with --columns.{role}"
    )
