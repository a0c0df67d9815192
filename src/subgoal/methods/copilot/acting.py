"""Our method's policy, which loads without JAX."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from subgoal.core.networks import mlp
from subgoal.core.plans import Mode
from subgoal.methods.method import TrainingEnvironment
from subgoal.planning.moves.model import MoveWeights
from subgoal.planning.moves.rules import first_rules
from subgoal.policy import parts
from subgoal.policy.policy import Policy
from subgoal.policy.rearranging import MovePolicy, ThingWeights
from subgoal.policy.skill import CHUNK, Skill, view


@dataclass(frozen=True, eq=False)
class CoPilotActing:
    environment: TrainingEnvironment

    def untrained(self, rng: np.random.Generator) -> parts.Weights | ThingWeights:
        if self.environment.config.things.plan:
            return untrained_over_things(self.environment, rng)
        return parts.untrained(self.environment.config, self.environment.world)

    def policy(self, weights: Any, mode: Mode) -> Policy:
        environment = self.environment
        policy_of: Any = MovePolicy if environment.config.things.plan else parts.policy_of
        return policy_of(environment.config, environment.world, environment.adapter, weights, mode)


def untrained_over_things(environment: Any, rng: np.random.Generator) -> ThingWeights:
    things, actions = environment.things, environment.world.actions
    inputs = view(things, things.centre[None], np.zeros(1, int), np.zeros((1, things.hand.shape[1]))).size
    net = mlp(inputs, environment.config.agent.width, CHUNK * actions, rng, output_scale=0.1)
    planner = MoveWeights(first_rules(things, rng), np.zeros((0, 0, 0)), np.zeros((0, 0)), np.zeros(0), np.zeros(0))
    return ThingWeights(things, Skill(net, np.zeros(0), np.zeros((0, 0))), planner)
