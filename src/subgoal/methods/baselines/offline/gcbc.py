"""Goal-conditioned behavioural cloning (Lynch et al. 2019): imitates the action towards a later state."""

import jax
import numpy as np

from subgoal.core.values import Transitions
from subgoal.methods.baselines.offline.shared import (
    Batch,
    LoggedBaseline,
    Networks,
    surprise,
)


class GCBC(LoggedBaseline):
    names = ("actor",)

    def shapes(self) -> list[tuple[int, int]]:
        return [(self.state_size + self.goal_size, self.world.actions)]

    def batch(self, rows: Transitions, slots: np.ndarray, stored: int, rng: np.random.Generator) -> Batch:
        return {"goal": self.goal(rows.next_pose[self.actor_goals(rows, slots, stored, rng)])}

    def loss(self, nets: Networks, targets: Networks, batch: Batch) -> jax.Array:
        return surprise(self.mean_action(nets, batch["state"], batch["goal"]), batch["action"]).mean()
