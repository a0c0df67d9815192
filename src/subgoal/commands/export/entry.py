"""Runs a policy that `subgoal export` wrote. It needs Python 3.10 or later, NumPy and onnxruntime.

    from runner import Runner

    runner = Runner()                   # a navigator takes any map: Runner(map="yard.yaml")
    runner.reset()                      # before each episode
    action = runner.act(observation)    # or a navigator's runner.drive(pose, velocity, ranges, goal, ...)
    runner.status                       # "moving", "arrived", or why it has stopped

The class is in subgoal_runtime/runtime/runner.py. Run as a script, this file replays the recorded episodes and says
whether this machine gives the same actions.
"""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from uuid import uuid4

# The package gets a name of its own, so that one program can use several exports, of any versions.
_package = ModuleType(f"subgoal_runtime_{uuid4().hex}")
_package.__path__ = [str(Path(__file__).resolve().with_name("subgoal_runtime"))]
sys.modules[_package.__name__] = _package
_runner = import_module(".runtime.runner", _package.__name__)
Runner = _runner.Runner

if __name__ == "__main__":
    _runner.main(*sys.argv[1:])
