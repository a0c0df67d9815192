"""From a path or a list of episodes to logs."""

import math
import os
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import flatdim

from subgoal.core.extras import require
from subgoal.core.rows import join
from subgoal.errors import InputError
from subgoal.logs.episodes import Logs, Source, as_rows, check_size, checked
from subgoal.logs.tables import read_csv, read_parquet

Data = str | os.PathLike[str] | Sequence[Mapping[str, Any]]
"""A path, or episodes: dicts of `observations`, and of `actions`, which are one fewer."""
OGBENCH_KEYS = "observations", "actions", "terminals"


def read_logs(data: Data) -> Source:
    if not isinstance(data, str | os.PathLike):
        if isinstance(data, Mapping) or not isinstance(data, Iterable):
            raise InputError("data must be a path or a list of episodes, each a dict of observations and actions")
        return checked(_from_episodes(data))
    path = Path(data).expanduser()
    readers = {".npz": _read_npz, ".parquet": read_parquet, ".csv": read_csv, ".tsv": read_csv, ".txt": read_csv}
    try:
        path.stat()
        if not path.is_dir() and path.suffix.lower() not in readers:
            raise InputError("logs are a .npz, .csv or .parquet file, or a Minari data set's folder")
        return checked(_read_minari(path) if path.is_dir() else readers[path.suffix.lower()](path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _read_npz(path: Path) -> Source:
    """As OGBench writes it: `terminals` marks each episode's last row."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name.removesuffix(".npy") for name in archive.namelist()]
            if missing := [key for key in OGBENCH_KEYS if key not in names]:
                raise InputError(f"it has no array {missing[0]}; it needs {', '.join(OGBENCH_KEYS)}")
            check_size(sum(_numbers_in(archive, key) for key in OGBENCH_KEYS[:2]))
            _numbers_in(archive, "terminals")
        with np.load(path) as file:
            last = _ends(as_rows("terminals", file["terminals"]))
            observations, actions = (as_rows(key, file[key]) for key in OGBENCH_KEYS[:2])
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, KeyError, RuntimeError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"it is damaged, or is no .npz file ({error})") from None
    if len(lengths := {len(observations), len(actions), len(last)}) > 1:
        counts = f"{len(observations):,} observations, {len(actions):,} actions and {len(last):,} terminals"
        raise InputError(f"its arrays differ in length from row {min(lengths):,} on: {counts}")
    if len(last) and not last[-1]:
        first = np.flatnonzero(last).max(initial=-1) + 1
        raise InputError(f"the episode from row {first:,} on has no end; set terminals to 1 on each episode's last row")
    logs = Logs(observations, observations[:, :0], actions, last)
    return Source(logs, "row {:,}".format, [name for name in names if name not in OGBENCH_KEYS])


def _ends(terminals: np.ndarray) -> np.ndarray:
    if (odd := ((terminals != 0) & (terminals != 1)).any(1) | (terminals.shape[1] != 1)).any():
        raise InputError(f"row {odd.argmax():,}: terminals must be a single 0 or 1")
    return terminals.ravel() == 1


def _numbers_in(archive: zipfile.ZipFile, key: str) -> int:
    """From the array's header alone."""
    with archive.open(f"{key}.npy") as file:
        first_version = np.lib.format.read_magic(file) == (1, 0)
        header = np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0
        shape, _, dtype = header(file)
    if dtype.hasobject:
        raise InputError(f"its {key} are pickled, and reading them could run code; save them as one array of numbers")
    check_size(math.prod(shape))
    return math.prod(shape)


def _read_minari(path: Path) -> Source:
    folder = path if (path / "metadata.json").exists() else path / "data"
    if not (folder / "metadata.json").exists():
        raise InputError("a folder must be a Minari data set, and this one has no data/metadata.json")
    minari = require("minari")
    try:
        metadata = minari.dataset.minari_storage.MinariStorage.read_raw_metadata(folder)
        if not metadata.keys() >= {"observation_space", "action_space"}:  # Minari would run the code that it names
            raise InputError("its metadata.json does not state its spaces; write it again with a newer Minari")
        dataset = minari.MinariDataset(folder)
        check_size(dataset.total_steps * (flatdim(dataset.observation_space) + flatdim(dataset.action_space)))
        return _from_episodes(map(vars, dataset.iterate_episodes()))
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"Minari cannot read it ({type(error).__name__}: {error})") from None


def _from_episodes(episodes: Iterable[Any]) -> Source:
    parts: list[Logs] = []
    numbers = 0
    for number, episode in enumerate(episodes):
        try:
            parts.append(_episode(episode))
            check_size(numbers := numbers + parts[-1].observations.size + parts[-1].actions.size)
        except InputError as error:
            raise InputError(f"episode {number}: {error}") from None
        if _widths(parts[-1]) != _widths(parts[0]):
            raise InputError(f"episode {number}: its rows have other lengths than those of episode 0")
    logs = join(parts) if parts else Logs.empty()

    def where(row: int) -> str:
        episode = int(logs.last[:row].sum())
        return f"episode {episode}, step {row - logs.spans[episode, 0]}"

    return Source(logs, where)


def _episode(episode: Any) -> Logs:
    """The observations may be a goal environment's: a dict of arrays, or a list of dicts."""
    if not isinstance(episode, Mapping) or not episode.keys() >= {"observations", "actions"}:
        raise InputError("it must be a dict of observations and actions")
    seen = episode["observations"]
    try:
        if isinstance(seen, Sequence) and len(seen) and isinstance(seen[0], Mapping):
            seen = {key: [row[key] for row in seen] for key in ("observation", "achieved_goal")}
        observations = as_rows("observations", seen["observation"] if isinstance(seen, Mapping) else seen)
        achieved = as_rows("achieved_goal", seen["achieved_goal"]) if isinstance(seen, Mapping) else observations[:, :0]
    except KeyError as error:
        raise InputError(f"its observations have no {error}") from None
    actions = as_rows("actions", episode["actions"])
    if not len(observations) == len(achieved) == len(actions) + 1 > 1:
        counts = f"{len(observations):,} observations and {len(actions):,} actions"
        raise InputError(f"it has {counts}; it needs at least one action, and one more observation than actions")
    last = np.arange(len(observations)) == len(actions)
    return Logs(observations, achieved, np.pad(actions, ((0, 1), (0, 0))), last)


def _widths(logs: Logs) -> list[tuple[int, ...]]:
    return [column.shape[1:] for column in logs]
