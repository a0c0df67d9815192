"""From a path or a list of episodes to logs."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from subgoal.config.tasks import ColumnSettings
from subgoal.errors import InputError
from subgoal.logs.arrays import read_hdf5, read_npz
from subgoal.logs.episodes import Source, checked
from subgoal.logs.lists import from_episodes, read_minari
from subgoal.logs.parquet import read_lerobot, read_parquet
from subgoal.logs.text import read_csv

Data = str | os.PathLike[str] | Sequence[Mapping[str, Any]]
"""A path, or episodes: dicts of `observations`, and of `actions`, which are one fewer."""
READERS = {".npz": read_npz, ".parquet": read_parquet, ".hdf5": read_hdf5, ".h5": read_hdf5}
READERS |= dict.fromkeys([".csv", ".tsv", ".txt"], read_csv)
FORMATS = "a .npz, .hdf5, .csv or .parquet file, or the folder of a Minari or LeRobot data set"
USUAL_COLUMNS = ColumnSettings()


def read_logs(data: Data, columns: ColumnSettings = USUAL_COLUMNS) -> Source:
    if not isinstance(data, str | os.PathLike):
        if isinstance(data, Mapping) or not isinstance(data, Iterable):
            raise InputError("data must be a path or a list of episodes, each a dict of observations and actions")
        return checked(from_episodes(data, columns))
    path = Path(data).expanduser()
    try:
        path.stat()
        if path.is_dir():
            return checked(_read_folder(path, columns))
        if path.suffix.lower() not in READERS:
            raise InputError(f"logs are {FORMATS}")
        return checked(READERS[path.suffix.lower()](path, columns))
    except OSError as error:
        named = isinstance(error, FileNotFoundError) and re.search(r"-v\d+$", path.name)
        hint = "; that is the name of a data set, and nothing is downloaded: give the path of its file or folder"
        raise InputError(f"cannot read {path}: {error.strerror or error}{hint if named else ''}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _read_folder(path: Path, columns: ColumnSettings) -> Source:
    if (path / "meta/info.json").exists():
        return read_lerobot(path, columns)
    for folder in (path, path / "data"):
        if (folder / "metadata.json").exists():
            return read_minari(folder, columns)
    raise InputError("a folder must be Minari's, with data/metadata.json, or LeRobot's, with meta/info.json")
