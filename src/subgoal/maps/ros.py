"""Maps in images, with ROS map_server's YAML or bare. Where ROS 1 and Nav2 differ, this follows Nav2."""

import re
import reprlib
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from .occupancy import FREE, GREY, UNKNOWN, WALL, Map

IMAGE_SUFFIXES = ".pgm", ".png", ".ppm", ".pbm", ".pnm", ".bmp", ".jpg", ".jpeg"
MOST_PIXELS = 25_000_000
LONGEST_YAML = 2**16
SAVED_UNKNOWN = 205
FAINTEST_PAINT = 16
"""Levels of 255. Less is the noise of a JPEG."""
FLAGS = dict.fromkeys(["0", "off", "f", "false", "n", "no"], False) | dict.fromkeys(
    ["1", "on", "t", "true", "y", "yes"], True
)


class Description(NamedTuple):
    """By default, of a bare image: white is free, and the origin is the lower left corner."""

    image: str
    resolution: float
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    negate: bool = False
    occupied_thresh: float = 0.65
    free_thresh: float = 0.196
    mode: str = "trinary"

    def image_beside(self, path: Path) -> Path:
        return path.parent / Path(self.image.replace("\\", "/")).expanduser()


def describe(path: Path, text: str) -> Description:
    """Reads a YAML file's text. Every value is taken as a string first, so that `5e-2` is a number too."""
    import yaml  # an exported runner needs it only for a map's file

    if len(text) > LONGEST_YAML:
        raise InputError(f"{path} is larger than the limit of {LONGEST_YAML // 2**10} KiB for a map's YAML")
    try:
        loader = yaml.BaseLoader(text.expandtabs())
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            raise InputError(f"{path} should hold the fields {', '.join(Description._fields)}, one to a line")
        fields = loader.construct_document(root)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not YAML: {' '.join(str(error).split())}") from None
    if len(fields) < len(root.value):
        names = [name.value for name, _ in root.value]
        raise InputError(f"{path} gives {max(names, key=names.count)} twice")
    given = {"mode": "trinary"} | {name.lower(): value for name, value in fields.items()}
    description = Description(*(_field(path, name, given) for name in Description._fields))
    if description.mode != "raw" and description.free_thresh > description.occupied_thresh:
        raise InputError(f"{path}: free_thresh must not exceed occupied_thresh")
    return description


def _field(path: Path, name: str, given: dict[str, Any]) -> Any:
    def number(text: str, least: float, most: float) -> float:
        if not least <= float(text) <= most:
            raise ValueError
        return float(text)

    def origin(values: list[str]) -> tuple[float, ...]:
        x, y, yaw = values if isinstance(values, list) else ()
        return tuple(number(value, -1e9, 1e9) for value in (x, y, yaw))

    share = "a number from 0 to 1", lambda text: number(text, 0, 1)
    readers: dict[str, tuple[str, Callable[[Any], Any]]] = {
        "image": ("the name of a file", lambda text: re.findall(r"\A[^\x00]+\Z", text)[0]),
        "resolution": ("a number from 0.001 to 100", lambda text: number(text, 0.001, 100)),
        "origin": ("[x, y, yaw], all finite", origin),
        "negate": ("0 or 1", lambda text: FLAGS[str.lower(text)]),
        "occupied_thresh": share,
        "free_thresh": share,
        "mode": ("trinary, scale or raw", lambda text: re.findall(r"\A(trinary|scale|raw)\Z", str.lower(text))[0]),
    }
    if name not in given:
        raise InputError(f"{path} has no {name} field")
    wanted, read = readers[name]
    try:
        return read(given[name])
    except (TypeError, ValueError, LookupError):
        raise InputError(f"{path}: {name} cannot be {reprlib.repr(given[name])}: it should be {wanted}") from None


def read_image(path: Path, description: Description, free_grey: bool) -> Map:
    """`path` is the file that the description came from."""
    grey, colours = _pixels(description.image_beside(path))
    cells = _kinds(description, free_grey)[grey]
    if description.mode != "raw":
        cells[colours[..., 3] < 255] = UNKNOWN
    return Map(cells[::-1].copy(), description.resolution, description.origin, metric=True)


def read_paint(path: Path, description: Description) -> Map:
    """A mask, with a wall wherever it is painted: in any colour or grey, and however thinly.

    The map saver's grey for unknown space is no paint, since a mask often starts as a copy of its map.
    """
    grey, colours = _pixels(description.image_beside(path))
    tinted = np.ptp(colours[..., :3], axis=-1) > FAINTEST_PAINT
    if description.mode == "raw":
        shaded = (grey > 0) & (grey <= 100)
    else:
        shade = 255 - grey if description.negate else grey
        shaded = (shade < 255 - FAINTEST_PAINT) & (shade != SAVED_UNKNOWN)
    painted = (tinted | shaded) & (colours[..., 3] > 0)
    return Map(painted[::-1].astype(np.uint8), description.resolution, description.origin, metric=True)


def _kinds(description: Description, free_grey: bool) -> np.ndarray:
    """The kind of cell for each of the 256 greys. A graded value is neither free nor surely a wall."""
    grey = np.arange(256)
    if description.mode == "raw":
        return np.select([grey == 0, grey == 100], [FREE, WALL], UNKNOWN).astype(np.uint8)
    grey = 255 - grey if description.negate else grey
    occupancy = (255 - grey) / 255
    kinds = np.select(
        [occupancy >= description.occupied_thresh, occupancy <= description.free_thresh], [WALL, FREE], UNKNOWN
    )
    if description.mode == "trinary" and not free_grey:
        kinds[(grey == SAVED_UNKNOWN) & (kinds == FREE)] = GREY
    return kinds.astype(np.uint8)


@contextmanager
def _quietly() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def _pixels(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """As greys, and as red, green, blue and alpha."""
    from PIL import Image

    too_large = f"{path} has more pixels than the limit of {MOST_PIXELS:,}; crop it, or lower its resolution"
    try:
        with _quietly(), Image.open(path, formats=("PPM", "PNG", "BMP", "JPEG")) as image:
            if image.width * image.height > MOST_PIXELS:
                raise InputError(too_large)
            deep = image.mode.startswith("I")  # 16 bits, which `convert` would clip
            colours = image.convert("RGBA")
            grey = (np.asarray(image) / 257).round().astype(np.uint8) if deep else np.asarray(colours.convert("L"))
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(too_large) from None
    except (OSError, ValueError, SyntaxError) as error:
        cause = getattr(error, "strerror", None) or f"it is truncated, damaged, or no PGM or PNG image ({error})"
        raise InputError(f"cannot read {path}: {cause}") from None
    return grey, np.asarray(colours)
