"""Goal-conditioned soft actor-critic (Eq. 1–4), with hindsight."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax

from subgoal.config.parts import AgentSettings, SubtaskSettings
from subgoal.core.networks import MLP, gaussian, mlp
from subgoal.core.rows import take
from subgoal.core.shapes import Scalar
from subgoal.core.values import Metrics, Transitions
from subgoal.core.world import World
from subgoal.experience.replay import Replay
from subgoal.experience.rollout import Explorer, no_experience
from subgoal.learning.agents.agent import UPDATES_PER_CALL, AgentState, OnLogs, Sampler
from subgoal.learning.batches import Batch
from subgoal.learning.device import placed, resident
from subgoal.learning.optim import Learner, descend, learner, on_host
from subgoal.policy.actor import Actor, act, sampling, view_size

FIGURES = "critic_loss", "mean_q", "actor_loss"
Critics = tuple[MLP, ...]
Value = Callable[[Critics, jax.Array, jax.Array, AgentSettings], jax.Array]


class Networks(eqx.Module):
    actor: Learner[MLP]
    critics: Learner[Critics]
    log_temperature: Learner[Scalar]
    targets: Critics
    average_actor: MLP


def borrowed_of(rows: int) -> int:
    """In hindsight a robot that has fallen is always at its waypoint. So on logs the critics also get some others."""
    return rows // 3


def sample_action(actor: MLP, features: jax.Array, noise: jax.Array) -> tuple[jax.Array, jax.Array]:
    """An action from standard normal noise, and its log-density."""
    mean, log_std = gaussian(actor, features)
    raw = mean + jnp.exp(log_std) * noise
    log_slope = 2 * (np.log(2) - raw - jax.nn.softplus(-2 * raw))  # of tanh; stays finite where it saturates
    return jnp.tanh(raw), (-0.5 * noise**2 - log_std - 0.5 * np.log(2 * np.pi) - log_slope).sum(-1)


def values(critics: Critics, features: jax.Array, action: jax.Array, settings: AgentSettings) -> jax.Array:
    inputs = jnp.concatenate([features, action], -1)
    return settings.value_scale * jnp.stack([critic(inputs)[..., 0] for critic in critics])


def soft_target(networks: Networks, batch: Batch, settings: AgentSettings) -> jax.Array:
    """The reward, plus the discounted soft value of the next state."""
    action, log_density = sample_action(networks.actor.model, batch.next_features, batch.next_noise)
    value = values(networks.targets, batch.next_features, action, settings).min(0)
    value -= jnp.exp(networks.log_temperature.model) * log_density
    return target_from(value, batch, settings)


def target_from(value: jax.Array, batch: Batch, settings: AgentSettings) -> jax.Array:
    value = batch.fading * value if settings.lookahead > 1 else value
    target = batch.reward + settings.discount * jnp.where(batch.terminated, 0, value)
    target = target.clip(-settings.value_limit, settings.value_limit) if settings.value_limit else target
    return jnp.minimum(target, settings.task_reward) if settings.clip_values else target


def critic_loss(critics: Critics, batch: Batch, target: jax.Array, settings: AgentSettings) -> jax.Array:
    return ((values(critics, batch.features, batch.action, settings) - target) ** 2).mean()


def actor_loss(
    actor: MLP,
    networks: Networks,
    features: jax.Array,
    noise: jax.Array,
    settings: AgentSettings,
    value: Value = values,
) -> jax.Array:
    action, log_density = sample_action(actor, features, noise)
    worth = value(networks.critics.model, features, action, settings).min(0)
    return (jnp.exp(networks.log_temperature.model) * log_density - worth).mean()


def cloning_actor_loss(
    actor: MLP, networks: Networks, batch: Batch, noise: jax.Array, settings: AgentSettings, value: Value
) -> jax.Array:
    """On logs. The critics know nothing of actions that were never tried, so the actor is held near those that were."""
    error = ((jnp.tanh(gaussian(actor, batch.features)[0]) - batch.action) ** 2).sum(-1)
    return actor_loss(actor, networks, batch.features, noise, settings, value) + (batch.cloning * error).mean()


def temperature_loss(log_temperature: jax.Array, log_density: jax.Array, entropy: float) -> jax.Array:
    return log_temperature * (-log_density.mean() - entropy)


def update_critics(
    networks: Networks, batch: Batch, rate: Scalar, settings: AgentSettings
) -> tuple[Networks, jax.Array]:
    """Also returns the loss, and the mean of the values that the critics were taught."""
    target = soft_target(networks, batch, settings)
    critics, loss = descend(networks.critics, rate, critic_loss, batch, target, settings)
    targets = optax.incremental_update(critics.model, networks.targets, settings.target_rate)
    return Networks(networks.actor, critics, networks.log_temperature, targets, networks.average_actor), jnp.stack(
        [loss, target.mean()]
    )


def update_actor(
    networks: Networks, batch: Batch, rate: Scalar, settings: AgentSettings, value: Value = values
) -> tuple[Networks, jax.Array]:
    if batch.cloning is not None:
        batch = take(batch, slice(len(batch.action) - borrowed_of(len(batch.action))))
    noise = batch.next_noise[::-1]  # as good as fresh: it pairs each row with another row's noise
    log_density = sample_action(networks.actor.model, batch.features, noise)[1]
    loss, inputs = (actor_loss, batch.features) if batch.cloning is None else (cloning_actor_loss, batch)
    actor, error = descend(networks.actor, rate, loss, networks, inputs, noise, settings, value)
    entropy = settings.entropy * noise.shape[-1]
    log_temperature, _ = descend(networks.log_temperature, rate, temperature_loss, log_density, entropy)
    average = optax.incremental_update(actor.model, networks.average_actor, settings.average_rate)
    return Networks(actor, networks.critics, log_temperature, networks.targets, average), error


def cycles(
    critic_step: Callable[..., tuple[Networks, jax.Array]],
    actor_step: Callable[..., tuple[Networks, jax.Array]],
    networks: Networks,
    batches: Batch,
    rate: Scalar,
    settings: AgentSettings,
) -> tuple[Networks, jax.Array]:
    """The batches' first axes are actor updates, and the critic updates before each. Also returns the `FIGURES`."""

    def cycle(networks: Networks, batches: Batch) -> tuple[Networks, jax.Array]:
        networks, losses = jax.lax.scan(partial(critic_step, rate=rate, settings=settings), networks, batches)
        networks, loss = actor_step(networks, take(batches, -1), rate, settings)
        return networks, jnp.append(losses.mean(0), loss)

    networks, losses = jax.lax.scan(cycle, networks, batches)
    return networks, losses.mean(0)


update = eqx.filter_jit(partial(cycles, update_critics, update_actor))


@dataclass(eq=False)
class SAC:
    settings: AgentSettings
    subtask: SubtaskSettings
    world: World
    update: Callable[..., tuple[Networks, jax.Array]] = field(default_factory=lambda: update)

    def __post_init__(self) -> None:
        self.sampler = Sampler(self.settings, self.subtask, self.world)
        self._act = placed(partial(act, self.settings, self.world))

    def init(self, rng: np.random.Generator, critics: Critics = ()) -> AgentState:
        settings, world = self.settings, self.world
        actor = Actor.init(settings, world, rng)
        critics = critics or tuple(
            mlp(view_size(settings, world) + world.actions, settings.width, 1, rng) for _ in range(2)
        )
        log_temperature = np.array(np.log(settings.temperature), np.float32)
        networks = Networks(learner(actor), learner(critics), learner(log_temperature), critics, actor)
        return AgentState(networks, Replay(no_experience(world)[0], 0), 0)

    def explorer(self, state: AgentState, rng: np.random.Generator) -> Explorer:
        return sampling(partial(self._act, resident(on_host(state.networks.actor.model))), self.world, rng)

    def weights(self, state: AgentState) -> MLP:
        return on_host(state.networks.average_actor)

    def improve(
        self,
        state: AgentState,
        transitions: Transitions,
        decay: float,
        rng: np.random.Generator,
        logs: OnLogs | None = None,
    ) -> tuple[AgentState, Metrics]:
        rate = np.array(decay * self.settings.learning_rate, np.float32)
        if logs:  # the more numbers an action has, the more ways there are to leave the logs
            cloning = logs.cloning * max(self.world.actions / 2, 1)
            logs = logs._replace(cloning=cloning, borrowed=borrowed_of(self.settings.batch))
        losses = []

        def learn(networks: Networks, batches: Batch) -> Networks:
            jax.block_until_ready(networks)  # drawing overlaps one call, and no more batches than that pile up
            networks, loss = self.update(networks, batches, rate, self.settings)
            losses.append(loss)
            return networks

        state = self.sampler.train(state, transitions, (UPDATES_PER_CALL, self.settings.actor_every), learn, rng, logs)
        metrics = {"temperature": float(np.exp(state.networks.log_temperature.model))}
        if losses:
            metrics |= dict(zip(FIGURES, np.mean(losses, 0).tolist(), strict=True))
        return state, metrics
