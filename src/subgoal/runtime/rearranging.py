"""An exported policy over things. The skill's network is the ONNX model, and the rest is a loaded policy's code."""

from typing import Any, cast

import numpy as np

from ..core.networks import MLP
from ..core.plans import Mode
from ..core.things import Things
from ..core.world import NoMap
from ..envs.gym.things.adapter import ThingAdapter
from ..envs.surroundings import Arrays, Manifest
from ..planning.moves.model import MoveWeights
from ..planning.moves.rules import Rules
from ..policy.rearranging import MovePolicy, ThingWeights
from ..policy.skill import Skill


def Acting(manifest: Manifest, arrays: Arrays, model: Any, planner: Mode) -> MovePolicy:
    def outputs(view: np.ndarray) -> np.ndarray:
        return model.run(None, {"view": view.astype(float)})[0].astype(np.float32)

    things = Things(*(arrays[f"things.{name}"] for name in Things._fields))
    skill = Skill(cast(MLP, outputs), arrays["skill.spread"], arrays["skill.holding_still"])
    rules = Rules(*(MLP.read(arrays, f"planner.rules.{name}") for name in Rules._fields))
    moves = MoveWeights(rules, *(arrays[f"planner.{name}"] for name in MoveWeights._fields[1:]))
    adapter = ThingAdapter(manifest.measures)
    return MovePolicy(manifest.config, adapter.world(NoMap()), adapter, ThingWeights(things, skill, moves), planner)
