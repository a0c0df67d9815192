"""Logs as a Parquet table, or as LeRobot's folder of them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from subgoal.config.tasks import ColumnSettings
from subgoal.core.extras import require
from subgoal.core.tables import plain_name
from subgoal.core.text import read_text
from subgoal.errors import InputError
from subgoal.logs.columns import Roles
from subgoal.logs.episodes import Source, as_rows, check_size
from subgoal.logs.ordering import from_columns


def read_parquet(path: Path, given: ColumnSettings) -> Source:
    return _read([path], given)


def read_lerobot(folder: Path, given: ColumnSettings) -> Source:
    """Version 2 has a file for each episode, and version 3 many in a file. meta/info.json names the numbers."""
    if not (files := sorted(folder.glob("data/**/*.parquet"))):
        raise InputError("it is a LeRobot data set with no Parquet file under data/")
    source = _read(files, given)
    try:
        features = json.loads(read_text(folder / "meta/info.json"))["features"]
        names = {
            f"{plain_name(column)}[{number}]": str(name)
            for column, feature in features.items()
            for number, name in enumerate(_names_of(feature.get("names")))
        }
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"its meta/info.json is damaged ({error})") from None
    return source._replace(aliases=[names.get(name, name) for name in source.names])


def _names_of(names: Any) -> list[Any]:
    """Older sets have them under one key, such as motors."""
    return [name for part in names.values() for name in part] if isinstance(names, dict) else names or []


def _read(files: Sequence[Path], given: ColumnSettings) -> Source:
    arrow, parquet = require("pyarrow"), require("pyarrow.parquet")
    try:
        schema = parquet.read_schema(files[0])
        header = list(map(plain_name, schema.names))
        roles = Roles.of(header, given)
        stored = dict(zip(header, schema.names, strict=True))
        sizes = [parquet.read_metadata(file) for file in files]
        with parquet.ParquetFile(files[0]) as file:
            first = next(file.iter_batches(1, columns=[stored[name] for name in roles.numbers]), None)
        width = sum(_numbers(arrow, name, first[stored[name]]).size for name in roles.numbers) if first else 0
        check_size(width * sum(size.num_rows for size in sizes))
        table = arrow.concat_tables(
            parquet.read_table(file, columns=[stored[name] for name in roles.used]) for file in files
        )
        firsts = np.cumsum([0, *(size.num_rows for size in sizes)])

        def where(row: int) -> str:
            file = int(firsts.searchsorted(row, "right")) - 1
            return f"{files[file].name}, " * (len(files) > 1) + f"row {row - firsts[file]:,}"

        columns = {}
        for name in roles.used:
            column = table[stored[name]].combine_chunks()
            if name in (roles.episode or ()):
                if column.null_count:
                    raise InputError(f"{where(column.is_null().index(True).as_py())}: it names no episode")
                columns[name] = column.cast(arrow.string()).dictionary_encode().indices.to_numpy()[:, None]
            elif name in roles.numbers or (name == roles.time and given.time) or not _is_text(arrow, column):
                columns[name] = _numbers(arrow, name, column)
    except arrow.ArrowException as error:
        raise InputError(f"it is damaged, or is no Parquet file ({error})") from None
    return from_columns(roles, columns, where, header)


def _is_text(arrow: Any, column: Any) -> bool:
    return arrow.types.is_string(column.type) or arrow.types.is_large_string(column.type)


def _numbers(arrow: Any, name: str, column: Any) -> np.ndarray:
    """What is missing is NaN, be it a number or a whole list."""
    types = arrow.types
    if types.is_list(column.type) or types.is_large_list(column.type) or types.is_fixed_size_list(column.type):
        present = column.drop_null()
        if len(require("pyarrow.compute").list_value_length(present).unique()) > 1:
            raise InputError(f"the rows of {name} differ in length")
        values = _numbers(arrow, name, present.flatten())
        values = as_rows(name, values.reshape(len(present), values.size // max(len(present), 1)))
        rows = np.full((len(column), values.shape[1]), np.nan, values.dtype)
        rows[column.is_valid().to_numpy(zero_copy_only=False)] = values
        return rows
    if types.is_temporal(column.type):
        column = column.cast(arrow.int64() if column.type.bit_width == 64 else arrow.int32())
    if types.is_boolean(column.type) or types.is_decimal(column.type) or types.is_null(column.type):
        column = column.cast(arrow.float64())
    return as_rows(name, column.to_numpy(zero_copy_only=False, writable=True))
