"""Contrastive RL (Eysenbach et al. 2022): the critic tells a later state of the episode from any other."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax

from subgoal.core.networks import MLP
from subgoal.core.values import Metrics, Observation, Round, Transitions
from subgoal.experience.episodes import Episodes
from subgoal.methods.baselines.acting import to_the_goal
from subgoal.methods.baselines.offline.shared import (
    Batch,
    LoggedBaseline,
    LoggedState,
    Networks,
    bounded,
    extraction_loss,
    forward,
)
from subgoal.methods.method import episodes_in, updates_on_logs

TURN = 800
"""Steps between bouts of learning."""


class CRL(LoggedBaseline):
    names = "actor", "pair", "goal", "twin_pair", "twin_goal"
    takes_discrete_actions = False

    def shapes(self) -> list[tuple[int, int]]:
        size, actions = self.settings.embedding, self.world.actions
        return [
            (self.state_size + self.goal_size, actions),
            *[(self.state_size + actions, size), (self.goal_size, size)] * 2,
        ]

    def batch(self, rows: Transitions, slots: np.ndarray, stored: int, rng: np.random.Generator) -> Batch:
        goal = self.goal(rows.next_pose[self.actor_goals(rows, slots, stored, rng)])
        return {"goal": goal, "future": self.goal(self.discounted_goals(rows, slots, rng))}

    def loss(self, nets: Networks, targets: Networks, batch: Batch) -> jax.Array:
        """Each row's own future is its positive, and those of the other rows are its negatives."""
        state, action = batch["state"], batch["action"]
        pairs, futures = _embeddings(nets, state, action, batch["future"])
        logits = pairs @ futures.swapaxes(1, 2)
        critics = optax.sigmoid_binary_cross_entropy(logits, jnp.eye(len(state))).mean()
        mean = self.mean_action(nets, state, batch["goal"])
        pairs, goals = _embeddings(jax.lax.stop_gradient(nets), state, bounded(mean), batch["goal"])
        cloning = self.settings.cloning * batch["on_logs"]
        return critics + extraction_loss((pairs * goals).sum(-1).min(0), mean, action, cloning)

    @property
    def episodes(self) -> Episodes:
        environment, length = self.environment, self.settings.episode
        subtask = to_the_goal(environment.config.subtask, environment.step_limit or length)
        return episodes_in(environment, subtask, length)

    def init(self, rng: np.random.Generator) -> LoggedState:
        return super().init(rng)._replace(crew=self.episodes.init(self.settings.robots, self.environment.goal_size))

    def improve(self, state: LoggedState, now: Round, rng: np.random.Generator) -> tuple[LoggedState, int, Metrics]:
        """After any logs it goes on with steps of its own."""
        if updates_on_logs(self.environment.config, now):
            return super().improve(state, now, rng)
        metrics = Metrics()
        for first in range(0, now.steps, TURN):
            steps = min(TURN, now.steps - first)
            crew, new = self.episodes.whole(state.crew, partial(self._explore, self.weights(state), rng), steps, rng)
            state = state._replace(crew=crew, replay=state.replay.add(new, self.agent.replay))
            state, latest = self.learn(state, round(steps * self.agent.updates_per_step), False, now.decay, rng)
            metrics |= latest
        return state, now.steps, metrics

    def _explore(
        self, weights: tuple[MLP, ...], rng: np.random.Generator, seen: Observation, goal: np.ndarray
    ) -> np.ndarray:
        mean = self.actions(weights, seen, goal)
        return (mean + self.settings.noise * rng.standard_normal(mean.shape, np.float32)).clip(-1, 1)


def _embeddings(nets: Networks, state: jax.Array, action: jax.Array, goal: jax.Array) -> tuple[jax.Array, jax.Array]:
    """For both critics, scaled so that the inner products start at about 1."""
    pairs = jnp.stack([forward(nets[name], state, action) for name in ("pair", "twin_pair")])
    goals = jnp.stack([forward(nets[name], goal) for name in ("goal", "twin_goal")])
    return pairs / pairs.shape[-1] ** 0.5, goals
