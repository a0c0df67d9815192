"""Small maps with known answers. Grids here are written as their images look, top row first."""

import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from subgoal import InputError
from subgoal.commands.map import inspect_map
from subgoal.maps.files import read_map
from subgoal.maps.occupancy import FREE, WALL

RAMP = [[0, 89, 90, 100, 204, 205, 206, 255]]
CORNER = [[254, 0, 0], [0, 0, 0]]


def picture(path, **options):
    return "/".join("".join(".#??K"[kind] for kind in row) for row in read_map(path, **options).cells[::-1])


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "##????.."),
        ({"negate": 1}, ".???####"),
        ({"negate": "true"}, ".???####"),
        ({"mode": "Trinary"}, "##????.."),
        ({"mode": "scale"}, "##????.."),
        ({"mode": "scale", "free_thresh": 0.25}, "##??...."),
        ({"free_thresh": 0.2}, "##??.?.."),  # a threshold includes its own value, and 205 stays unknown
        ({"mode": "raw"}, ".??#????"),
        ({"mode": "raw", "negate": 1}, ".??#????"),
    ],
)
def test_greys_are_read_by_mode_and_threshold(ros_map, fields, expected):
    assert picture(ros_map(RAMP, **fields)) == expected


def test_the_savers_grey_is_blocked_with_a_note_unless_freed(ros_map):
    path = ros_map([[205, 205, 254]], free_thresh=0.25)
    assert inspect_map(path)["free_cells"] == 1
    assert inspect_map(path)["notes"][0].startswith("2 pixels of grey 205")
    assert inspect_map(path, free_grey=True)["free_cells"] == 3


@pytest.mark.parametrize(("mode", "expected"), [("trinary", ".???"), ("scale", ".???"), ("raw", "???.")])
def test_any_transparency_is_unknown(ros_map, mode, expected):
    pixels = [[[255, 255, 255, 255], [255, 255, 255, 254], [255, 255, 255, 0], [0, 0, 0, 0]]]
    assert picture(ros_map(pixels, "map.png", mode=mode)) == expected


@pytest.mark.parametrize(
    ("origin", "free"),
    [
        ([10, 20, 0], (10.25, 20.75)),
        ([10, 20, np.pi / 2], (9.25, 20.25)),
        ([-1e6, 5e6, np.pi], (-1e6 - 0.25, 5e6 - 0.75)),
    ],
)
def test_the_top_left_pixel_lies_where_the_origin_puts_it(ros_map, origin, free):
    path = ros_map(CORNER, resolution="5e-1", origin=origin)
    facts, read = inspect_map(path, at=free, origin_yaw="apply"), read_map(path, yaw="apply")
    assert (facts["width"], facts["height"], facts["resolution"], facts["free_cells"]) == (3, 2, 0.5, 1)
    around = free + np.array([[0.24, 0.24], [-0.24, -0.24], [0.26, 0], [-0.26, 0], [0, 0.26], [0, -0.26]])
    for each in (read, read.cropped()):
        assert (each.kind_at(each.inward(around)) == FREE).tolist() == [True] * 2 + [False] * 4
    assert facts["free"]


@pytest.mark.parametrize(
    "content",
    [
        b"P5\n# CREATOR: map_saver.cpp 0.050 m/pix\n3 2\n# another\n255\n\xfe\0\0\0\0\0",
        b"P2\r\n# typed\r\n3 2\r\n15\r\n15 0 0\r\n0 0 0\r\n",
        b"P5 3 2 65535\n\xff\xff" + b"\x01\0" * 5,
    ],
)
def test_each_form_of_pgm_reads_the_same(ros_map, content):
    path = ros_map(CORNER)
    path.with_suffix(".pgm").write_bytes(content)
    assert picture(path) == ".##/###"


@pytest.mark.parametrize("mode", ["1", "P", "RGB", "LA"])
def test_each_form_of_png_reads_the_same(ros_map, mode):
    path = ros_map(CORNER, "map.png")
    Image.fromarray(np.uint8(CORNER)).convert(mode).save(path.with_suffix(".png"))
    assert picture(path) == ".##/###"


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n").replace("/", "\\"),
        lambda text: "# my map\n---\n" + text.replace(": ", ":\t").replace("0.05", "5e-2") + "\n\nunused: 1",
        lambda text: text.replace(" [0, 0, 0]", "\n- 0\n- 0.0\n- -0"),
    ],
)
def test_the_image_is_found_beside_its_yaml_however_that_was_saved(ros_map, save, monkeypatch, tmp_path):
    path = ros_map(CORNER, "my images/map.pgm")
    path.write_bytes(save(path.read_text()).encode())
    monkeypatch.chdir(tmp_path)
    assert (picture(path), read_map(path).resolution) == (".##/###", 0.05)


def test_a_bare_image_needs_a_resolution(ros_map):
    image = ros_map(CORNER).with_suffix(".pgm")
    assert inspect_map(image, resolution=2, at=(1, 3))["free"]
    with pytest.raises(InputError, match="--resolution"):
        inspect_map(image)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"origin": "[0, 0, -nan]"}, "origin cannot be .*'-nan'"),
        ({"origin": "[0, 0]"}, r"origin .* \[x, y, yaw\]"),
        ({"origin": "[0,5, 1,5, 0,0]"}, r"origin .* \[x, y, yaw\]"),
        ({"resolution": "0,05"}, "resolution cannot be '0,05'"),
        ({"resolution": 0}, "resolution cannot be '0'"),
        ({"resolution": None}, "no resolution field"),
        ({"negate": 2}, "negate cannot be"),
        ({"mode": "ternary"}, "mode cannot be"),
        ({"free_thresh": 0.7}, "must not exceed"),
        ({"free_thresh": "0.1\nfree_thresh: 0.2"}, "gives free_thresh twice"),
        ({"origin": "[0, 0"}, "is not YAML"),
        ({"origin": "[" * 5000}, "is not YAML"),
        ({"origin": "!!python/object/apply:os.getcwd []"}, "origin cannot be"),
        ({"negate": 1, "free_thresh": 0.0}, "no free cell"),
    ],
)
def test_a_bad_field_is_named(ros_map, fields, cause):
    with pytest.raises(InputError, match=cause):
        inspect_map(ros_map([[254, 1]], **fields))


def huge_png(side):
    chunks = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0), b"IDAT"
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"P5 100 100 255\n" + b"\xfe" * 5000, "truncated"),
        (b"P2 3 2 255\n254 0", "truncated"),
        (huge_png(100), "truncated"),
        (b"", "truncated"),
        (b"P5 6000 6000 255\n", "more pixels than the limit"),
        (huge_png(12_000), "more pixels than the limit"),
        (huge_png(10**6), "more pixels than the limit"),
        (None, "No such file"),
    ],
    ids=range(8),
)
def test_a_bad_image_is_refused_from_its_first_bytes(ros_map, content, cause):
    path = ros_map(CORNER)
    path.with_suffix(".pgm").write_bytes(content) if content is not None else path.with_suffix(".pgm").unlink()
    with pytest.raises(InputError, match=cause):
        read_map(path)


@given(st.integers(0, 70), st.binary(min_size=1, max_size=3), st.sampled_from(["map.pgm", "map.png", "map.yaml"]))
def test_any_damage_gives_a_map_or_a_clear_error(ros_map, place, noise, name):
    path = ros_map(CORNER, name.replace("yaml", "pgm"))
    content = (path.parent / name).read_bytes()
    (path.parent / name).write_bytes(content[:place] + noise + content[place + 1 :])
    try:
        read = read_map(path)
    except InputError:
        return
    assert WALL in read.cells


def test_an_origins_yaw_is_refused_until_the_user_says_what_it_means(ros_map):
    turned = ros_map(CORNER, resolution=0.5, origin=[10, 20, np.pi / 2])
    for named in ({"file": turned}, {"file": ros_map(CORNER), "keepout": turned}):
        with pytest.raises(InputError, match="--origin-yaw ignore"):
            inspect_map(**named)
    assert inspect_map(turned, at=(10.25, 20.75), origin_yaw="ignore")["free"]
