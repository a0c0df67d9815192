"""Soft actor-critic for discrete actions (Christodoulou 2019): it sums over the options, and samples none."""

from dataclasses import replace
from functools import partial

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax

from subgoal.config.parts import AgentSettings, SubtaskSettings
from subgoal.core.networks import MLP, gaussian, mlp
from subgoal.core.shapes import Scalar
from subgoal.core.world import World
from subgoal.learning.agents.agent import AgentState
from subgoal.learning.agents.sac import SAC, Critics, Networks, cycles, target_from
from subgoal.learning.batches import Batch
from subgoal.learning.optim import descend
from subgoal.policy.actor import view_size

Choices = tuple[int, ...]
SOFTNESS = 0.4
"""An option that is worse by this much reward is e times less likely."""


def _each(numbers: jax.Array, choices: Choices) -> list[jax.Array]:
    return jnp.split(numbers, np.cumsum(choices)[:-1], -1)


def _log_odds(scores: jax.Array, choices: Choices) -> jax.Array:
    return jnp.concatenate([jax.nn.log_softmax(part) for part in _each(scores, choices)], -1)


def _worth(critics: Critics, features: jax.Array, settings: AgentSettings) -> tuple[jax.Array, jax.Array]:
    """For each critic the state's value, and what each option adds to it."""
    outputs = jnp.stack([critic(features) for critic in critics])
    return settings.value_scale * outputs[..., 0], outputs[..., 1:] - outputs[..., 1:].mean(-1, keepdims=True)


def _taken(batch: Batch, choices: Choices) -> jax.Array:
    parts = _each(batch.action, choices)
    return jnp.concatenate([jax.nn.one_hot(part.argmax(-1), part.shape[-1]) for part in parts], -1)


def _critic_loss(
    critics: Critics, batch: Batch, target: jax.Array, settings: AgentSettings, choices: Choices
) -> jax.Array:
    taken = _taken(batch, choices)
    value, gains = _worth(critics, batch.features, settings)
    return ((value + (gains * taken).sum(-1) - target) ** 2).mean()


def _update_critics(
    networks: Networks, batch: Batch, rate: Scalar, settings: AgentSettings, choices: Choices
) -> tuple[Networks, jax.Array]:
    odds = jnp.exp(_log_odds(gaussian(networks.actor.model, batch.next_features)[0], choices))
    value, gains = _worth(networks.targets, batch.next_features, settings)
    target = target_from((value + (gains * odds).sum(-1)).min(0), batch, settings)
    critics, loss = descend(networks.critics, rate, _critic_loss, batch, target, settings, choices)
    targets = optax.incremental_update(critics.model, networks.targets, settings.target_rate)
    return replace(networks, critics=critics, targets=targets), jnp.stack([loss, target.mean()])


def _actor_loss(actor: MLP, features: jax.Array, wanted: jax.Array, choices: Choices) -> jax.Array:
    return -(wanted * _log_odds(gaussian(actor, features)[0], choices)).sum(-1).mean()


def _update_actor(
    networks: Networks, batch: Batch, rate: Scalar, settings: AgentSettings, choices: Choices
) -> tuple[Networks, jax.Array]:
    gains = _worth(networks.critics.model, batch.features, settings)[1].mean(0)
    wanted = jnp.exp(_log_odds(gains / SOFTNESS, choices))
    if batch.cloning is not None:  # on logs: the options that were taken, weighted by their advantage
        odds = jnp.exp(_log_odds(gaussian(networks.actor.model, batch.features)[0], choices))
        advantage = gains - (gains * odds).sum(-1, keepdims=True) / len(choices)
        wanted = _taken(batch, choices) * jnp.exp((2 * advantage / (batch.cloning[:, None] + 1e-3)).clip(max=3))
    actor, loss = descend(networks.actor, rate, _actor_loss, batch.features, wanted, choices)
    average = optax.incremental_update(actor.model, networks.average_actor, settings.average_rate)
    return replace(networks, actor=actor, average_actor=average), loss


@eqx.filter_jit
def _update(
    choices: Choices, networks: Networks, batches: Batch, rate: Scalar, settings: AgentSettings
) -> tuple[Networks, jax.Array]:
    steps = partial(_update_critics, choices=choices), partial(_update_actor, choices=choices)
    return cycles(*steps, networks, batches, rate, settings)


class DiscreteSAC(SAC):
    def __init__(self, settings: AgentSettings, subtask: SubtaskSettings, world: World) -> None:
        super().__init__(settings, subtask, world, partial(_update, world.choices))

    def init(self, rng: np.random.Generator, critics: Critics = ()) -> AgentState:
        inputs = view_size(self.settings, self.world)
        return super().init(rng, tuple(mlp(inputs, self.settings.width, 1 + self.world.actions, rng) for _ in range(2)))
