import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

import subgoal
from subgoal.envs.build import maze_of as build_maze
from subgoal.maps.occupancy import Map
from subgoal.settings import configure

os.environ["XDG_CACHE_HOME"] = str(Path(__file__).parents[1] / ".pytest_cache")  # for compiled code, not the user's own
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# A corridor that bends round a wall, and a sealed room at the bottom right. Not square, so x and y cannot be swapped.
HOOK = """\
.......
######.
.......
.######
...#...
"""


@pytest.fixture
def no_pictures(monkeypatch):
    monkeypatch.setattr("subgoal.pictures.draw", lambda run: [])


@pytest.fixture(scope="session")
def hook_map(tmp_path_factory):
    path = tmp_path_factory.mktemp("maps") / "hook.txt"
    path.write_text(HOOK)
    return path


@pytest.fixture(scope="session")
def maze_of():
    def make(task="maze-point", text=HOOK, radius=None, resolution=1.0, **maze):
        cells = (np.array([list(row) for row in text.split()]) == "#").astype(np.uint8)
        return build_maze(configure(task, maze=maze, radius=radius), Map(cells, resolution))

    return make


@pytest.fixture(scope="session")
def trained(tmp_path_factory, hook_map):
    """A point robot that has really learned the hook. Tests must not change the folder."""
    out = tmp_path_factory.mktemp("runs") / "hook"
    small = {"agent": {"width": 64, "updates_per_step": 0.25}, "planner": {"width": 64, "updates": 200}}
    subgoal.train("maze-point", map=hook_map, steps=16_000, evaluations=2, out=out, maze={"test_tasks": 40}, **small)
    return out


@pytest.fixture(scope="session")
def ros_map(tmp_path_factory):
    """Writes greys, top row first, as a ROS map. Returns the YAML file."""

    def write(greys, image="map.pgm", **fields):
        folder = tmp_path_factory.mktemp("ros")
        (folder / image).parent.mkdir(exist_ok=True)
        Image.fromarray(np.asarray(greys, np.uint8)).save(folder / image)
        usual = {"resolution": 0.05, "origin": [0, 0, 0], "negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196}
        lines = (
            f"{name}: {value}\n" for name, value in ({"image": image} | usual | fields).items() if value is not None
        )
        (folder / "map.yaml").write_text("".join(lines))
        return folder / "map.yaml"

    return write


@pytest.fixture(scope="session")
def office(ros_map):
    """Two rooms of 3 × 3 m, joined by doors at the top and the bottom, and a sealed cupboard, in unknown space.

    A quarter turn and a distant origin put the free pixel (column, row) at x = 5000 + row / 20, y = 300 + column / 20.
    The mask shuts the top door.
    """
    greys, mask = np.full((80, 160), 205), np.full((80, 160), 254)
    greys[8:72, 8:152] = 0
    greys[10:70, 10:70] = greys[10:70, 72:132] = greys[10:30, 134:150] = 254
    greys[12:30, 70:72] = greys[50:68, 70:72] = 254
    mask[10:32, 66:76] = 0
    frame = {"origin": [5004, 300, np.pi / 2]}
    return {"map": ros_map(greys, **frame), "keepout": ros_map(mask, **frame)}


@pytest.fixture(scope="session")
def driven(tmp_path_factory, office):
    """A robot that has really learned to drive in the office. Tests must not change the folder."""
    out = tmp_path_factory.mktemp("runs") / "office"
    small = {"agent": {"width": 64, "updates_per_step": 0.25}, "planner": {"width": 32, "updates": 60}}
    subgoal.train("maze-drive", steps=25_600, evaluations=1, out=out, maze={"test_tasks": 20}, **office, **small)
    return out


@pytest.fixture(scope="session")
def smoke(tmp_path_factory, hook_map):
    """The arguments of a tiny run, and a folder that holds it unbroken. Tests must not change the folder."""
    arguments = {"task": "maze-point", "preset": "smoke", "map": hook_map}
    out = tmp_path_factory.mktemp("runs") / "smoke"
    subgoal.train(**arguments, out=out)
    return arguments, out


@pytest.fixture
def copy(smoke, tmp_path):
    return shutil.copytree(smoke[1], tmp_path / "copy")
