import json

import numpy as np
import pytest
from PIL import Image

from subgoal import InputError
from subgoal.cli import main
from subgoal.commands.map import inspect_map


def two_rooms(*doors):
    greys = np.full((60, 81), 254)
    greys[:, 40] = 0
    for top, height in doors:
        greys[top : top + height, 40] = 254
    return greys


@pytest.mark.parametrize(
    ("doors", "radius", "regions", "narrow"),
    [
        ([(10, 8)], None, 2, [(2.025, 2.3, 0.4)]),
        ([(10, 8)], 0.15, 1, []),
        ([(10, 8), (40, 14)], None, 1, [(2.025, 2.3, 0.4)]),
        ([], None, 2, []),
    ],
)
def test_a_door_is_reported_where_the_robot_cannot_pass(ros_map, doors, radius, regions, narrow):
    facts = inspect_map(ros_map(two_rooms(*doors)), radius=radius)
    found = [(door["x"], door["y"], door["width"]) for door in facts["narrow_doors"]]
    assert (facts["regions"], len(found)) == (regions, len(narrow))
    assert np.allclose(found, narrow, atol=0.08)


@pytest.mark.parametrize("cell", [0.02, 0.05, 0.5])
def test_a_mask_of_any_resolution_forbids_the_same_place(ros_map, cell):
    side = round(0.5 / cell)
    mask = ros_map(np.zeros((side, side)), resolution=cell, origin=[1, 1, 0])
    facts = inspect_map(ros_map(two_rooms()), keepout=mask, at=(1.2, 1.4))
    assert (facts["keepout_cells"], facts["free"], facts["cell"]) == (100, False, "keepout")


def test_a_mask_that_misses_the_map_is_refused(ros_map):
    with pytest.raises(InputError, match="lies off the map"):
        inspect_map(ros_map(two_rooms()), keepout=ros_map([[0]], origin=[-9, 0, 0]))


def test_the_command_counts_the_uncropped_map_and_draws_it(office, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["map", str(office["map"]), "--origin-yaw=apply", "--at", "5000.55", "301", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["width"], facts["height"], facts["free_cells"]) == (160, 80, 7200 + 320 + 72)
    assert (facts["free"], facts["fits"], facts["regions"]) == (True, False, 2)
    assert np.ptp(Image.open(tmp_path / "map-preview.png").convert("L")) > 200
    assert main(["map", str(office["map"]), "--origin-yaw=apply"]) == 0
    assert "160×80 cells of 0.05 m" in capsys.readouterr().out


def test_the_preview_never_replaces_the_map(ros_map):
    path = ros_map(two_rooms(), "map.png")
    with pytest.raises(InputError, match="would overwrite"):
        inspect_map(path, out=path.with_suffix(".png"))


def test_a_text_map_counts_its_cells(hook_map):
    facts = inspect_map(hook_map, at=(0.5, 1.5))
    assert (facts["width"], facts["free_cells"], facts["region_areas"], facts["free"]) == (7, 22, [19, 3], False)


def painted(paint, paper):
    mask = np.tile(paper, (60, 81, 1))
    mask[10:20, 10:20] = paint
    return mask


@pytest.mark.parametrize("paper", [[255, 255, 255, 255], [0, 0, 0, 0], [205, 205, 205, 255]])
@pytest.mark.parametrize("paint", [[255, 60, 60, 255], [255, 255, 0, 255], [128, 128, 128, 255], [0, 0, 0, 60]])
def test_a_mask_forbids_what_was_painted_in_any_colour(ros_map, paint, paper):
    assert inspect_map(ros_map(two_rooms()), keepout=ros_map(painted(paint, paper), "mask.png"))["keepout_cells"] == 100


@pytest.mark.parametrize("mask", [np.full((60, 81), 254), two_rooms()])
def test_a_mask_that_forbids_nothing_is_refused(ros_map, mask):
    with pytest.raises(InputError, match="forbids nothing"):
        inspect_map(ros_map(two_rooms()), keepout=ros_map(mask))
