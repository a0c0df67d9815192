"""Our method's policy, which loads without JAX."""

from dataclasses import dataclass

import numpy as np

from subgoal.core.plans import Mode
from subgoal.methods.method import TrainingEnvironment
from subgoal.policy import parts
from subgoal.policy.policy import Policy


@dataclass(frozen=True, eq=False)
class CoPilotActing:
    environment: TrainingEnvironment

    def untrained(self, rng: np.random.Generator) -> parts.Weights:
        return parts.untrained(self.environment.config, self.environment.world)

    def policy(self, weights: parts.Weights, mode: Mode) -> Policy:
        environment = self.environment
        return parts.policy_of(environment.config, environment.world, environment.adapter, weights, mode)
