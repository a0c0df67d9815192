"""Maps in images, with ROS map_server's YAML or bare. Where ROS 1 and Nav2 differ, this follows Nav2."""

import reprlib
import warnings
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pydantic
import yaml
from annotated_types import Interval
from PIL import Image

from subgoal.config.bounds import Resolution, Share
from subgoal.errors import InputError
from subgoal.maps.occupancy import FREE, GREY, UNKNOWN, WALL, Map

IMAGE_SUFFIXES = ".pgm", ".png", ".ppm", ".pbm", ".pnm", ".bmp", ".jpg", ".jpeg"
MOST_PIXELS = 25_000_000
LONGEST_YAML = 2**16
SAVED_UNKNOWN = 205
FAINTEST_PAINT = 16
"""Levels of 255. Less is the noise of a JPEG."""
Coordinate = Annotated[float, Interval(ge=-1e9, le=1e9)]


class Description(pydantic.BaseModel, frozen=True, allow_inf_nan=False):
    image: Annotated[str, pydantic.StringConstraints(pattern=r"^[^\x00]+$")]
    resolution: Resolution
    origin: tuple[Coordinate, Coordinate, Coordinate]
    negate: bool
    occupied_thresh: Share
    free_thresh: Share
    mode: Annotated[
        Literal["trinary", "scale", "raw"], pydantic.BeforeValidator(lambda mode: reprlib.repr(mode).strip("'").lower())
    ] = "trinary"

    @classmethod
    def bare(cls, path: Path, resolution: float) -> "Description":
        """White is free, and the origin is the lower left corner."""
        usual = {"origin": (0, 0, 0), "negate": False, "occupied_thresh": 0.65, "free_thresh": 0.196}
        return cls.model_validate({"image": path.name, "resolution": resolution} | usual)

    def image_beside(self, path: Path) -> Path:
        return path.parent / Path(self.image.replace("\\", "/")).expanduser()


def describe(path: Path, text: str) -> Description:
    """Reads a YAML file's text. Every value is taken as a string first, so that `5e-2` is a number too."""
    if len(text) > LONGEST_YAML:
        raise InputError(f"{path} is larger than the limit of {LONGEST_YAML // 2**10} KiB for a map's YAML")
    try:
        loader = yaml.BaseLoader(text.expandtabs())
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            raise InputError(f"{path} should hold the fields {', '.join(Description.model_fields)}, one to a line")
        fields = loader.construct_document(root)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not YAML: {' '.join(str(error).split())}") from None
    if len(fields) < len(root.value):
        names = [name.value for name, _ in root.value]
        raise InputError(f"{path} gives {max(names, key=names.count)} twice")
    try:
        description = Description.model_validate({name.lower(): value for name, value in fields.items()})
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "missing" and len(fault["loc"]) == 1:
            raise InputError(f"{path} has no {fault['loc'][0]} field") from None
        cause = "it should be [x, y, yaw], all finite" if fault["loc"][0] == "origin" else fault["msg"].lower()
        raise InputError(f"{path}: {fault['loc'][0]} cannot be {reprlib.repr(fault['input'])}: {cause}") from None
    if description.mode != "raw" and description.free_thresh > description.occupied_thresh:
        raise InputError(f"{path}: free_thresh must not exceed occupied_thresh")
    return description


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


def _pixels(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """As greys, and as red, green, blue and alpha."""
    too_large = f"{path} has more pixels than the limit of {MOST_PIXELS:,}; crop it, or lower its resolution"
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=("PPM", "PNG", "BMP", "JPEG")) as image:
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
