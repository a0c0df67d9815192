"""Goal-conditioned implicit Q-learning (Kostrikov et al. 2022): V is an upper expectile of Q over logged actions."""

import jax
import jax.numpy as jnp
import numpy as np

from subgoal.core.values import Transitions
from subgoal.methods.baselines.offline.shared import (
    Batch,
    LoggedBaseline,
    Networks,
    bounded,
    expectile_loss,
    extraction_loss,
    forward,
)


class GCIQL(LoggedBaseline):
    names = "actor", "value", "critic", "twin"
    takes_discrete_actions = False

    def shapes(self) -> list[tuple[int, int]]:
        task, actions = self.state_size + self.goal_size, self.world.actions
        return [(task, actions), (task, 1), (task + actions, 1), (task + actions, 1)]

    def batch(self, rows: Transitions, slots: np.ndarray, stored: int, rng: np.random.Generator) -> Batch:
        goal = self.goal(rows.next_pose[self.actor_goals(rows, slots, stored, rng)])
        return self.value_goals(rows, slots, stored, rng) | {"goal": goal}

    def loss(self, nets: Networks, targets: Networks, batch: Batch) -> jax.Array:
        state, action, goal = batch["state"], batch["action"], batch["value_goal"]
        fixed = jax.lax.stop_gradient(nets)
        gap = _worth(targets, state, goal, action).min(0) - forward(nets["value"], state, goal)[:, 0]
        onward = forward(fixed["value"], batch["next_state"], goal)[:, 0]
        target = batch["goes_on"] * (self.agent.discount * onward - 1)
        critics = ((_worth(nets, state, goal, action) - target) ** 2).mean(1).sum()
        mean = self.mean_action(nets, state, batch["goal"])
        worth = _worth(fixed, state, batch["goal"], bounded(mean)).min(0)
        actor = extraction_loss(worth, mean, action, self.settings.cloning)
        return expectile_loss(gap, gap, self.settings.expectile) + critics + actor


def _worth(nets: Networks, state: jax.Array, goal: jax.Array, action: jax.Array) -> jax.Array:
    return jnp.stack([forward(nets[name], state, goal, action)[:, 0] for name in ("critic", "twin")])
