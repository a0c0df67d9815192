import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import own_parts
import pytest
from filelock import FileLock
from hypothesis import settings
from PIL import Image

import subgoal
from subgoal.envs.registry import FAMILIES
from subgoal.maps.occupancy import Map
from subgoal.runs.configure import configure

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


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """Makes something once for all of pytest's workers. Tests must not change it."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def made(name, make):
        with FileLock(root / f"{name}.lock"):
            if not (root / name).exists():
                make(root / name)
        return root / name

    return made


@pytest.fixture
def quick(tmp_path):
    """Trains a method that learns at once and compiles nothing, for tests of what goes on round the learning."""

    def train(task, out="run", **settings):
        gym = {"test_tasks": 20, "action_share": 1.0}
        settings = {"method": own_parts.Inverse, "preset": "smoke", "steps": 800, "gym": gym} | settings
        return subgoal.train(task, out=tmp_path / out, progress=False, **settings)

    return train


@pytest.fixture(scope="session")
def hook_map(shared):
    return shared("hook.txt", lambda path: path.write_text(HOOK))


@pytest.fixture(scope="session")
def maze_of():
    def make(task="maze-point", text=HOOK, radius=None, resolution=1.0, **maze):
        cells = (np.array([list(row) for row in text.split()]) == "#").astype(np.uint8)
        records = SimpleNamespace(map=lambda: Map(cells, resolution))
        return FAMILIES[task].open(configure(task, maze=maze, radius=radius), records, None).maze

    return make


@pytest.fixture(scope="session")
def trained(shared, hook_map):
    """A point robot that has really learned the hook."""
    small = {"agent": {"width": 64, "updates_per_step": 0.25}, "planner": {"width": 64, "updates": 800}}
    small |= {"map": hook_map, "steps": 16_000, "evaluations": 2, "maze": {"test_tasks": 40}}
    small |= {"curriculum": {"imitation": 0.125}}  # so that it earns the far head a lesson
    return shared("hook", lambda out: subgoal.train("maze-point", out=out, **small))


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
    return {"map": ros_map(greys, **frame), "keepout": ros_map(mask, **frame), "origin_yaw": "apply"}


@pytest.fixture(scope="session")
def driven(shared, office):
    """A robot that has really learned to drive in the office."""
    small = {"agent": {"width": 64, "updates_per_step": 0.25}, "planner": {"width": 32, "updates": 60}}
    small |= {"steps": 25_600, "evaluations": 1, "maze": {"test_tasks": 20}}
    return shared("office", lambda out: subgoal.train("maze-drive", method="copilot", out=out, **office, **small))


@pytest.fixture(scope="session")
def exported(shared, driven):
    return shared("export", lambda out: subgoal.export(driven, out))


@pytest.fixture(scope="session")
def navigated(shared, office):
    """A navigator that has really learned to drive, and is tested in the office."""
    small = {"steps": 240_000, "round_steps": 80_000, "evaluations": 1, "maze": {"test_tasks": 10}}
    return shared("navigator", lambda out: subgoal.train("maze-drive", out=out, **office, **small))


@pytest.fixture(scope="session")
def navigator(shared, navigated):
    return shared("navigator-export", lambda out: subgoal.export(navigated, out))


@pytest.fixture(scope="session")
def smoke(shared, hook_map):
    """The arguments of a tiny run, and a folder that holds it unbroken."""
    arguments = {"task": "maze-point", "preset": "smoke", "map": hook_map, "maze": {"step_limit": 40}}
    return arguments, shared("smoke", lambda out: subgoal.train(**arguments, out=out, extras=True))


@pytest.fixture
def copy(smoke, tmp_path):
    return shutil.copytree(smoke[1], tmp_path / "copy")
