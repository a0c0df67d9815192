"""Feeds every reader mutated files, under a cap on memory and time. Each must give a result or an InputError."""

import io
import json
import random
import re
import resource
import shutil
import signal
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow.parquet
import tyro
from PIL import Image

import subgoal
from subgoal.commands.report.curves import read_curves
from subgoal.commands.report.records import read_run
from subgoal.commands.sweep.plan import read_sweep
from subgoal.envs.maze.task_files import read_tasks
from subgoal.logs.read import read_logs
from subgoal.runs.run import Run

MOST_BYTES, MOST_SECONDS = 3 * 2**30, 20
STORED = Path(__file__).parents[1] / "tests/stored/format-1"
WORDS = [b"", b"0", b"-1", b"1e309", b"nan", b"-inf", b"1e-320", b"9" * 30, b"9" * 5000, b"65536", b"0.5", b"null"]
WORDS += [b"true", b'""', b'"x"', b"[]", b"{}", b"[[1]]", b"\0", b"\xff", "٣²".encode(), b"~nobody", b"../..", b"*a"]
WORDS += [b"[" * 3000, b'"', b"\n", b",", b":", b"\\u0000", b"x" * 300]
YAML = "image: map.pgm\nresolution: 0.25\norigin: [1, -2, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.2\n"
SWEEP = """tasks = ["maze-point"]\nseeds = [0, 1]\nsettings = { steps = 100, map = "map.txt", agent.width = 8 }
[[group]]\nname = "a"\nmethods = ["copilot"]\ngrid.planner.depth = [2, 4]\nsettings.cost = "distance"\n"""


def mutated(content: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice([1, 1, 2, 4])):
        words = [word.span() for word in re.finditer(rb'"[^"\n]*"|[\w.-]+', content[:40_000])] or [(0, 0)]
        at = rng.randrange(len(content) + 1)
        (left, right), stretch = rng.choice(words), content[at : at + rng.choice([1, 8, 64])]
        content = rng.choice(
            [
                *[content[:left] + rng.choice(WORDS) + content[right:]] * 4,
                content[:left] + content[slice(*rng.choice(words))] + content[right:],
                content[:at] + rng.choice(WORDS) + content[at:],
                content[:at] + rng.randbytes(1) + content[at + 1 :],
                content[:at] + stretch * rng.choice([0, 2, 2000]) + content[at + len(stretch) :],
                content[:at],
            ]
        )
    return content


def edited(value: Any, rng: random.Random) -> Any:
    """JSON that is still well formed, with one value changed or left out."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.05:
        return rng.choice([0, 1, 2, -1, 3000, 10**9, 10**30, 1e-9, 0.5, 1e300, True, None, "", "x", [], [1], {}])
    copy, key = value.copy(), rng.choice(list(value if isinstance(value, dict) else range(len(value))))
    copy[key] = edited(copy[key], rng)
    if rng.random() < 0.1:
        del copy[key]
    return copy


def use_run(path: Path) -> None:
    """All that reading commands do with a run's files."""
    run = Run.open(path.parent.parent if path.parent.name == "trees" else path.parent)
    run.policy().plan(*([[5, 1, 3], [80]] if run.config.task == "walker" else [[0.5, 0.5], [2.5, 2.5]]))
    read_run(run.folder)
    run.folder.trees(10**9)


def readers(folder: Path) -> dict[Path, Callable[[Path], Any]]:
    """Writes a sound file for each."""
    runs = shutil.copytree(STORED, folder / "runs")
    tasks, greys = (
        partial(read_tasks, source=Run.open(runs / "maze").environment.source),
        np.full((9, 12), 254, np.uint8),
    )
    greys[3, 2:] = 0
    images = {form: io.BytesIO() for form in ("PPM", "PNG")}
    for form, file in images.items():
        Image.fromarray(greys).save(file, form)
    archive, table = io.BytesIO(), io.BytesIO()
    np.savez_compressed(archive, observations=np.eye(2), actions=np.eye(2), terminals=[0, 1])
    pyarrow.parquet.write_table(pyarrow.table({"episode": [1, 1], "obs_0": [0.5, 0.7], "action_0": [1.0, None]}), table)
    hdf5 = {"flat": io.BytesIO(), "demos": io.BytesIO()}
    with h5py.File(hdf5["flat"], "w") as file:
        file.update(observations=np.eye(2), actions=np.eye(2), terminals=[0, 0], timeouts=[0, 1])
    with h5py.File(hdf5["demos"], "w") as file:
        file.update({f"data/demo_0/{key}": np.eye(2) for key in ("actions", "obs/x", "next_obs/x")})
    bare = partial(subgoal.inspect_map, resolution=0.25)
    sound = {
        "map.txt": ("...\n.#.\n...\n", subgoal.inspect_map),
        "map.map": ("type octile\nheight 2\nwidth 3\nmap\n.@.\n...\n", subgoal.inspect_map),
        "map.yaml": (YAML, subgoal.inspect_map),
        "map.pgm": (images["PPM"].getvalue(), bare),
        "map.png": (images["PNG"].getvalue(), bare),
        "tasks.scen": ("version 1\n0\tm.map\t3\t3\t0\t0\t2\t2\t4.0\n", tasks),
        "tasks.csv": ("start_x,start_y,goal_x,goal_y\n0.5,0.5,2.5,2.5\n", tasks),
        "curves.csv": ("method,task,seed,env_steps,seconds,success_rate\nm,t,0,1000,2.5,0.5\n", read_curves),
        "sweep.toml": (SWEEP, read_sweep),
        "logs.csv": ("episode,obs_0,obs_1,action_0\n1,0.5,1,-1\n1,0.7,1,\n", read_logs),
        "timed.csv": ('episode,time,obs,action_0,done\n1,2,"[1, 2]",-1,True\n1,1,[1 3],"0,5",NA\n', read_logs),
        "d4rl.hdf5": (hdf5["flat"].getvalue(), read_logs),
        "robomimic.hdf5": (hdf5["demos"].getvalue(), read_logs),
        "logs.npz": (archive.getvalue(), read_logs),
        "logs.parquet": (table.getvalue(), read_logs),
    }
    for name, (content, _) in sound.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    own = "config.json", "map.safetensors", "checkpoint.safetensors", "metrics.csv", "results.json", "trees/*.json"
    of_runs = [
        *(next(runs.glob(f"maze/{name}")) for name in own),
        runs / "gym/environment.json",
        runs / "walker/resolved.json",
    ]
    walker = Run.open(runs / "walker")
    walker.folder.write_config(walker.config, replace(walker.config, final_rate=0.5))
    return {folder / name: reader for name, (_, reader) in sound.items()} | dict.fromkeys(of_runs, use_run)


def attempt(reader: Callable[[Path], Any], path: Path) -> str:
    signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
    try:
        reader(path)
    except subgoal.InputError:
        return "refused"
    except Exception as error:
        place = [frame for frame in traceback.extract_tb(error.__traceback__) if "subgoal" in frame.filename][-1]
        return f"FAULT {type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
    return "read"


def main(inputs: int = 2000, seed: int = 0, only: str = "*") -> None:
    """`inputs` is for each reader whose file matches `only`."""

    def too_slow(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGPROF, too_slow)
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    warnings.simplefilter("ignore")
    rng, faults = random.Random(seed), 0
    with tempfile.TemporaryDirectory() as scratch:
        for path, reader in readers(Path(scratch)).items():
            if not path.match(only):
                continue
            sound, outcomes = path.read_bytes(), Counter[str]()
            reader(path)
            for _ in range(inputs):
                gently = path.suffix == ".json" and rng.random() < 0.7
                path.write_bytes(json.dumps(edited(json.loads(sound), rng)).encode() if gently else mutated(sound, rng))
                outcomes[attempt(reader, path)] += 1
            path.write_bytes(sound)
            faults += inputs - outcomes["read"] - outcomes["refused"]
            print(f"{path.relative_to(scratch)}: {dict(outcomes)}", flush=True)
    signal.setitimer(signal.ITIMER_PROF, 0)
    sys.exit(f"{faults} faults" if faults else 0)


if __name__ == "__main__":
    tyro.cli(main)
