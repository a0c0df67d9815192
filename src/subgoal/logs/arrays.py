"""Logs as named arrays: OGBench's .npz, and D4RL's and robomimic's HDF5."""

import math
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from subgoal.config.tasks import ColumnSettings
from subgoal.core.extras import require
from subgoal.core.tables import plain_name
from subgoal.errors import InputError
from subgoal.logs.columns import Roles
from subgoal.logs.episodes import Source, as_rows, check_size, is_image
from subgoal.logs.lists import from_episodes
from subgoal.logs.ordering import from_columns


def read_npz(path: Path, given: ColumnSettings) -> Source:
    try:
        with zipfile.ZipFile(path) as archive, np.load(path) as file:
            return _flat(file, lambda key: _numbers_in(archive, key), list(file), given)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, KeyError, RuntimeError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"it is damaged, or is no .npz file ({error})") from None


def read_hdf5(path: Path, given: ColumnSettings) -> Source:
    h5py = require("h5py")
    try:
        with h5py.File(path, "r") as file:
            if isinstance(file.get("data"), h5py.Group):
                return _robomimic(file["data"], given)
            keys: list[str] = []
            file.visititems(lambda key, item: keys.append(key) if isinstance(item, h5py.Dataset) else None)
            return _flat(file, lambda key: file[key].size or 0, keys, given)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RuntimeError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"it is damaged, or is no HDF5 file of D4RL's or robomimic's ({error})") from None


def _flat(arrays: Mapping[str, Any], size: Callable[[str], int], keys: list[str], given: ColumnSettings) -> Source:
    """All episodes one after another, with flags for their ends. `size` counts an array's numbers unread."""
    header = list(map(plain_name, keys))
    stored = dict(zip(header, keys, strict=True))
    roles = Roles.of(header, given, table=False)
    used = roles.used + ["next_observations"] * (
        "next_observations" in stored and roles.observation == ["observations"]
    )
    sizes = {name: size(stored[name]) for name in used}
    check_size(max(*sizes.values(), sum(sizes[name] for name in roles.numbers)))
    columns = {name: as_rows(name, arrays[stored[name]]) for name in used}
    if len(lengths := set(map(len, columns.values()))) > 1:
        counts = ", ".join(f"{len(column):,} {name}" for name, column in columns.items())
        raise InputError(f"its arrays differ in length from row {min(lengths):,} on: {counts}")
    return from_columns(roles, columns, "row {:,}".format, header)


def _numbers_in(archive: zipfile.ZipFile, key: str) -> int:
    """From the array's header alone."""
    with archive.open(f"{key}.npy") as file:
        first_version = np.lib.format.read_magic(file) == (1, 0)
        header = np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0
        shape, _, dtype = header(file)
    if dtype.hasobject:
        raise InputError(f"its {key} are pickled, and reading them could run code; save them as one array of numbers")
    return math.prod(shape)


def _robomimic(data: Any, given: ColumnSettings) -> Source:
    """Its `dones` mark success or an end, and never a failure. The file lists demo_10 before demo_2."""
    demos = [data[name] for name in sorted(data, key=lambda name: (len(name), name))]
    if not demos or not all("obs" in demo and "actions" in demo for demo in demos):
        raise InputError("each group under data/ needs actions and obs, as robomimic's have; extract its observations")
    first = demos[0]["obs"]
    keys = [key for key in first if not is_image(first[key].shape, first[key].dtype)]
    if not keys:
        raise InputError("images are not supported, and its obs hold nothing else; give the state as a vector")
    check_size(sum(demo["actions"].size + sum(demo["obs"][key].size for key in keys) for demo in demos))

    def episode(demo: Any) -> dict[str, Any]:
        if "next_obs" not in demo:
            return {"observations": {key: demo["obs"][key][:] for key in keys}, "actions": demo["actions"][:-1]}
        seen = {key: np.concatenate([demo["obs"][key], demo["next_obs"][key][-1:]]) for key in keys}
        return {"observations": seen, "actions": demo["actions"][:]}

    source = from_episodes(map(episode, demos), given)
    return source._replace(ignored=[*source.ignored, *(key for key in first if key not in keys)])
