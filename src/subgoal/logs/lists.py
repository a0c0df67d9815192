"""Logs as a list of episodes, such as Minari gives."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space, spaces

from subgoal.config.tasks import ColumnSettings
from subgoal.core.choices import choices_of
from subgoal.core.extras import require
from subgoal.core.rows import join
from subgoal.core.tables import plain_name
from subgoal.errors import InputError
from subgoal.logs.columns import FLAGS
from subgoal.logs.ends import failures
from subgoal.logs.episodes import Logs, Source, as_rows, check_size, is_image, listed, side_by_side


class Episode(NamedTuple):
    logs: Logs
    flags: dict[str, np.ndarray]
    names: list[str]
    ignored: list[str]


def read_minari(folder: Path, given: ColumnSettings) -> Source:
    minari = require("minari")
    try:
        metadata = minari.dataset.minari_storage.MinariStorage.read_raw_metadata(folder)
        if not metadata.keys() >= {"observation_space", "action_space"}:  # Minari would run the code that it names
            raise InputError("its metadata.json does not state its spaces; write it again with a newer Minari")
        dataset = minari.MinariDataset(folder)
        seen, actions = _leaves(dataset.observation_space), _leaves(dataset.action_space)
        check_size(dataset.total_steps * sum(map(_numbers_of, seen + actions)))
        episodes = (
            vars(episode)
            | {"observations": _named(dataset.observation_space, episode.observations)}
            | {"actions": _named(dataset.action_space, episode.actions)}
            for episode in dataset.iterate_episodes()
        )
        source = from_episodes(episodes, given)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"Minari cannot read it ({type(error).__name__}: {error})") from None
    options = list(map(choices_of, actions))
    if len({bool(sizes) for sizes, _ in options}) > 1:
        raise InputError(f"its actions are {dataset.action_space}, and must be all discrete or all continuous")
    sizes, firsts = ([number for part in options for number in part[which]] for which in (0, 1))
    return source._replace(options=(sizes, firsts))


def _named(space: Space, values: Any) -> Any:
    """In the order of the space, with a tuple's parts named by their places."""
    if isinstance(space, spaces.Dict):
        return {key: _named(part, values[key]) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return {f"part_{place}": _named(part, values[place]) for place, part in enumerate(space)}
    return values


def _leaves(space: Space) -> list[Space]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.spaces.values() if isinstance(space, spaces.Dict) else space.spaces
        return [leaf for part in parts for leaf in _leaves(part)]
    return [space]


def _numbers_of(space: Space) -> int:
    shape = (1, *(space.shape or ()))
    return 0 if is_image(shape, np.dtype(space.dtype)) else int(np.prod(shape))


def from_episodes(episodes: Iterable[Any], given: ColumnSettings) -> Source:
    if given.episode is not None or given.time or given.action:
        raise InputError("these logs come in episodes, so of the columns settings only columns.observation applies")
    parts: list[Episode] = []
    numbers = 0
    for number, episode in enumerate(episodes):
        try:
            parts.append(part := _episode(episode, given.observation))
            check_size(numbers := numbers + part.logs.observations.size + part.logs.actions.size)
        except InputError as error:
            raise InputError(f"episode {number}: {error}") from None
        if _widths(part.logs) != _widths(parts[0].logs) or part.names != parts[0].names:
            raise InputError(f"episode {number}: its rows have other lengths, or other names, than those of episode 0")
    if not parts:
        return Source(Logs.empty(), str, [])
    logs = join([part.logs for part in parts])
    flags = {
        flag: np.concatenate([part.flags.get(flag, np.full(len(part.logs.last), np.nan)) for part in parts])
        for flag in {flag for part in parts for flag in part.flags}
    }
    rewards = flags.get("reward", np.zeros(1))
    if "nearness" in flags and not np.nanmin(rewards) < np.nanmax(rewards):  # they say nothing of success
        flags["reward"] = flags["nearness"]

    def where(row: int) -> str:
        episode = int(logs.last[:row].sum())
        return f"episode {episode}, step {row - logs.spans[episode, 0]}"

    return Source(logs._replace(failed=failures(flags, logs.last)), where, parts[0].names, parts[0].ignored)


def _episode(episode: Any, wanted: Sequence[str] | None) -> Episode:
    """Observations and actions may be dicts of arrays, or lists of dicts."""
    if not isinstance(episode, Mapping) or not episode.keys() >= {"observations", "actions"}:
        raise InputError("it must be a dict of observations and actions")
    parts = _parts("observations", episode["observations"])
    achieved, desired = (parts.pop(key, None) for key in ("achieved_goal", "desired_goal"))
    read = _chosen(parts, wanted)
    observations, names = _joined("observations", read)
    goals = observations[:, :0] if achieved is None else as_rows("achieved_goal", achieved)
    actions, _ = _joined("actions", _parts("actions", episode["actions"]))
    if not len(observations) == len(goals) == len(actions) + 1 > 1:
        counts = f"{len(observations):,} observations and {len(actions):,} actions"
        raise InputError(f"it has {counts}; it needs at least one action, and one more observation than actions")
    last = np.arange(len(observations)) == len(actions)
    flags = _flags(episode, len(actions))
    if desired is not None and np.shape(desired) == np.shape(achieved):
        flags["nearness"] = np.append(-np.linalg.norm(as_rows("desired_goal", desired) - goals, axis=1)[1:], np.nan)
    logs = Logs(observations, goals, np.pad(actions, ((0, 1), (0, 0))), last, np.zeros(len(last), bool))
    return Episode(logs, flags, names, [name for name in parts if name not in read])


def _parts(name: str, values: Any, nested: bool = False) -> dict[str, Any]:
    """The arrays within, by their paths."""
    if isinstance(values, Sequence) and len(values) and isinstance(values[0], Mapping):
        try:
            values = {key: [row[key] for row in values] for key in values[0]}
        except (KeyError, TypeError, IndexError) as error:
            raise InputError(f"some of its {name} have no {error}") from None
    if not isinstance(values, Mapping):
        return {name: values}
    inner = (_parts(f"{name}.{key}" if nested else str(key), part, True) for key, part in values.items())
    return {path: array for parts in inner for path, array in parts.items()}


def _chosen(parts: dict[str, Any], wanted: Sequence[str] | None) -> dict[str, Any]:
    """By default all but text and images, if there is anything else."""
    if wanted:
        plain = {plain_name(name): name for name in parts}
        if unknown := [name for name in wanted if plain_name(name) not in plain]:
            raise InputError(f"its observations have no {unknown[0]!r}, only {listed(list(parts))}")
        return {plain[plain_name(name)]: parts[plain[plain_name(name)]] for name in wanted}
    if not parts:
        raise InputError("its observations have no 'observation'")
    return {name: part for name, part in parts.items() if len(parts) == 1 or _is_vector(part)} or parts


def _is_vector(part: Any) -> bool:
    first = np.asarray(part[:1] if isinstance(part, Sequence | np.ndarray) else part)
    return first.dtype.kind not in "USO" and not is_image(first.shape, first.dtype)


def _joined(whole: str, parts: dict[str, Any]) -> tuple[np.ndarray, list[str]]:
    rows = {name: as_rows(name, part) for name, part in parts.items()}
    if len(set(map(len, rows.values()))) != 1:
        raise InputError(f"the parts of its {whole} differ in length")
    return side_by_side(whole, rows)


def _flags(episode: Mapping[str, Any], steps: int) -> dict[str, np.ndarray]:
    """With a number for each action, and NaN for the last row. Minari's infos begin with that of the reset."""
    infos = episode.get("infos")
    named = {**(infos if isinstance(infos, Mapping) else {}), **episode}
    flags = {}
    for flag, names in FLAGS.items():
        if name := next((name for name in names if named.get(name) is not None), None):
            values = np.ravel(named[name])[-steps:]
            if values.dtype.kind in "biuf":
                flags[flag] = np.pad(values.astype(float), (steps - len(values), 1), constant_values=np.nan)
    return flags


def _widths(logs: Logs) -> list[tuple[int, ...]]:
    return [column.shape[1:] for column in logs]
