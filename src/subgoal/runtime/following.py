"""An exported policy that follows plans. The agent is the ONNX model, and the rest is a loaded policy's code."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.networks import MLP
from ..core.plans import Mode
from ..core.values import Observation
from ..envs.surroundings import Arrays, Manifest
from ..planning.cost import StepCostWeights
from ..planning.ground import Ground
from ..planning.landmarks.planner import LandmarkWeights
from ..planning.landmarks.roadmap import Roadmap
from ..planning.places.cells import Cells
from ..planning.places.graph import PlaceGraph
from ..planning.places.placing import SLOTS, Placing
from ..planning.places.planner import PlaceWeights
from ..planning.places.ways import PlaceNetwork
from ..policy.parts import Weights, directed, has_far_head, policy_of
from ..policy.policy import Seen


class Acting:
    def __init__(self, manifest: Manifest, arrays: Arrays, model: Any, planner: Mode) -> None:
        module, _, name = manifest.surroundings.partition(":")
        world, self._adapter = getattr(import_module(f"..{module}", __package__), name)(manifest, arrays)
        weights = _weights(manifest.config, arrays)
        self._model = model
        self._policy = policy_of(manifest.config, world, self._adapter, weights, planner, self._control)
        ground: Any = [arrays[f"ground.{name}"] for name in Ground._fields]
        self._policy.find_ground = partial(Ground, *ground)
        self.reset, self.plan = self._policy.reset, self._policy.plan

    @property
    def status(self) -> str:
        return self._policy.status

    def act(self, observation: Seen, goal: ArrayLike | None) -> np.ndarray:
        self._raw = self._policy.read(observation, goal)
        return self._policy.act_on(self._raw)

    def _control(self, seen: Observation, waypoint: np.ndarray, noise: np.ndarray) -> np.ndarray:
        observed, achieved, desired = self._raw
        given = {"observation": observed, "achieved_goal": achieved, "noise": noise, "slots": waypoint[:, -SLOTS:]}
        given["waypoint"] = self._adapter.outward(waypoint, desired)
        inputs = {each.name: given[each.name].astype(float) for each in self._model.get_inputs()}
        return self._model.run(None, inputs)[0]


def _weights(config: Manifest, arrays: Arrays) -> Weights:
    net = partial(MLP.read, arrays)
    far = net("far") if has_far_head(config) else ()
    if directed(config):
        return Weights(
            MLP((), ()),
            (),
            PlaceWeights(PlaceNetwork(arrays["planner.network.waves"], net("planner.network.net")), _graph(arrays)),
            far,
        )
    cost: Any = net("cost") if config.cost.kind == "outcome" else ()
    if config.cost.kind == "steps":
        cost = StepCostWeights(net("cost.net"), float(arrays["cost.alpha"]))
    if config.planner.kind == "gaussian":
        return Weights(MLP((), ()), cost, net("planner"))
    roadmap = Roadmap(*(arrays[f"planner.roadmap.{name}"] for name in Roadmap._fields))
    return Weights(MLP((), ()), cost, LandmarkWeights(net("planner.net"), roadmap), far)


def _graph(arrays: Arrays) -> PlaceGraph:
    placing = Placing(*(arrays[f"planner.graph.placing.{name}"] for name in Placing._fields))
    cells = Cells(*(arrays[f"planner.graph.cells.{name}"] for name in Cells._fields))
    return PlaceGraph(placing, cells, *(arrays[f"planner.graph.{name}"] for name in PlaceGraph._fields[2:]))
