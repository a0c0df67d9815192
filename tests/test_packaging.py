import subprocess
import sys
from pathlib import Path

from hatchling.build import build_wheel


def test_the_wheel_trains_from_another_directory(tmp_path, monkeypatch, hook_map):
    monkeypatch.chdir(Path(__file__).parents[1])
    wheel = tmp_path / build_wheel(str(tmp_path))
    script = """
import sys
sys.path.insert(0, sys.argv[1])
import subgoal
results = subgoal.train("maze-point", preset="smoke", steps=100, extras=True, map=sys.argv[2])
print(".whl" in subgoal.__file__, results["run"])
"""
    printed = subprocess.check_output([sys.executable, "-c", script, wheel, hook_map], cwd=tmp_path, text=True)
    assert printed == "True runs/maze-point\n"
    assert (tmp_path / "runs/maze-point/pictures/tree.png").exists()
