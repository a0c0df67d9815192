"""HIQL (Park et al. 2023): one value function, a policy that names a sub-goal, and a policy that reaches it."""

import jax
import jax.numpy as jnp
import numpy as np

from subgoal.core.shapes import Actions, Embeddings, Goals, Observations
from subgoal.core.space import namespace
from subgoal.core.values import Transitions
from subgoal.methods.baselines.offline.shared import (
    Batch,
    LoggedBaseline,
    Networks,
    expectile_loss,
    forward,
    surprise,
)

MOST_WEIGHT = 100.0


class HIQL(LoggedBaseline):
    names = "actor", "high", "embedding", "value", "twin"

    def shapes(self) -> list[tuple[int, int]]:
        size = self.settings.embedding
        task, aimed = self.state_size + self.goal_size, self.state_size + size
        return [(aimed, self.world.actions), (task, size), (task, size), (aimed, 1), (aimed, 1)]

    def batch(self, rows: Transitions, slots: np.ndarray, stored: int, rng: np.random.Generator) -> Batch:
        """A sub-goal lies some steps on, but never beyond a goal that comes sooner in the same episode."""
        goal = self.actor_goals(rows, slots, stored, rng)
        ahead = self.later(rows, slots, self.settings.ahead)
        named = np.where((slots <= goal) & (goal < ahead), goal, ahead)
        return self.value_goals(rows, slots, stored, rng) | {
            "goal": self.goal(rows.next_pose[goal]),
            "low_goal": self.goal(rows.next_pose[ahead]),
            "subgoal": self.goal(rows.next_pose[named]),
            "subgoal_state": self.state(rows.next_pose[named], rows.next_senses[named]),
        }

    def mean_action(self, nets: Networks, state: Observations, goal: Goals) -> Actions:
        return forward(nets["actor"], state, _on_the_sphere(forward(nets["high"], state, goal)))

    def loss(self, nets: Networks, targets: Networks, batch: Batch) -> jax.Array:
        state = batch["state"]
        fixed = jax.lax.stop_gradient(nets)
        low = forward(nets["actor"], state, _embedded(fixed, state, batch["low_goal"]))
        low_weight = self._weight(fixed, state, batch["next_state"], batch["low_goal"])
        high = forward(nets["high"], state, batch["goal"])
        high_weight = self._weight(fixed, state, batch["subgoal_state"], batch["goal"])
        policies = low_weight * surprise(low, batch["action"])
        policies += high_weight * surprise(high, _embedded(fixed, state, batch["subgoal"]))
        return self._value_loss(nets, targets, batch) + policies.mean()

    def _value_loss(self, nets: Networks, targets: Networks, batch: Batch) -> jax.Array:
        """The targets alone say which side of the expectile a step is on, which keeps it from feeding on itself."""
        state, goal = batch["state"], batch["value_goal"]
        returns = batch["goes_on"] * (self.agent.discount * _values(targets, batch["next_state"], goal) - 1)
        advantage = returns.min(0) - _values(targets, state, goal).mean(0)
        return 2 * expectile_loss(advantage, returns - _values(nets, state, goal), self.settings.expectile)

    def _weight(self, nets: Networks, state: jax.Array, reached: jax.Array, goal: jax.Array) -> jax.Array:
        advantage = (_values(nets, reached, goal) - _values(nets, state, goal)).mean(0)
        return jnp.exp(jnp.minimum(self.settings.sharpness * advantage, np.log(MOST_WEIGHT)))


def _on_the_sphere(vectors: Embeddings) -> Embeddings:
    return vectors / namespace(vectors).sqrt((vectors**2).mean(-1, keepdims=True) + 1e-8)


def _embedded(nets: Networks, state: jax.Array, goal: jax.Array) -> jax.Array:
    return _on_the_sphere(forward(nets["embedding"], state, goal))


def _values(nets: Networks, state: jax.Array, goal: jax.Array) -> jax.Array:
    embedded = _embedded(nets, state, goal)
    return jnp.stack([forward(nets[name], state, embedded)[:, 0] for name in ("value", "twin")])
