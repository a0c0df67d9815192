"""PPO (Schulman et al. 2017) with generalised advantage estimation, aimed straight at the goal."""

from functools import partial
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from subgoal.config.baselines import PPOSettings
from subgoal.core.networks import MLP, gaussian, log_density, mlp
from subgoal.core.plans import Mode
from subgoal.core.rows import take
from subgoal.core.shapes import Actions, Features, Numbers
from subgoal.core.values import Metrics, Round, Transitions
from subgoal.experience.episodes import Episodes, RolloutState
from subgoal.experience.rollout import by_episode
from subgoal.learning.batches import arrival_radius, rewards
from subgoal.learning.device import placed, resident
from subgoal.learning.gaussian import surrogate
from subgoal.learning.optim import Learner, fit, learner, on_host
from subgoal.methods.baselines.acting import steered, to_the_goal
from subgoal.methods.method import TrainingEnvironment, episodes_in
from subgoal.policy.actor import Actor, act, sampling, view, view_size
from subgoal.policy.policy import Policy


class PPOState(eqx.Module):
    actor: Learner[MLP]
    critic: Learner[MLP]
    crew: RolloutState


class Batch(NamedTuple):
    features: Features
    unsquashed: Actions  # the action before tanh, whose slope cancels in the ratio
    log_density: Numbers
    advantage: Numbers
    value: Numbers


def advantages(errors: np.ndarray, goes_on: np.ndarray, decay: float) -> np.ndarray:
    """Sums of the later temporal differences of a row's episode, which follow it while `goes_on`."""
    sums = errors.copy()
    for row in np.flatnonzero(goes_on)[::-1]:
        sums[row] += decay * sums[row + 1]
    return sums


def actor_loss(actor: MLP, batch: Batch, settings: PPOSettings) -> jax.Array:
    mean, log_std = gaussian(actor, batch.features)
    log_ratio = log_density(mean, log_std, batch.unsquashed) - batch.log_density
    overshoot = jnp.maximum(abs(mean) - 2, 0) ** 2  # beyond this tanh is flat, and the action no longer tells its noise
    return (
        surrogate(log_ratio, batch.advantage, settings.clip)
        + (overshoot - settings.entropy_bonus * log_std.clip(max=0)).sum(-1).mean()
    )


def critic_loss(critic: MLP, batch: Batch) -> jax.Array:
    return ((critic(batch.features)[:, 0] - batch.value) ** 2).mean()


class PPO:
    def __init__(self, environment: TrainingEnvironment) -> None:
        assert isinstance(environment.config.baseline, PPOSettings)
        self.environment, self.world = environment, environment.world
        self.settings, self.agent = environment.config.baseline, environment.config.agent
        self._act = placed(partial(act, self.agent, self.world))
        self.subtask = to_the_goal(environment.config.subtask, environment.step_limit or self.settings.episode)

    @property
    def episodes(self) -> Episodes:
        return episodes_in(self.environment, self.subtask, self.settings.episode)

    def init(self, rng: np.random.Generator) -> PPOState:
        critic = mlp(view_size(self.agent, self.world), self.agent.width, 1, rng)
        crew = self.episodes.init(self.settings.robots, self.environment.goal_size)
        return PPOState(learner(self.untrained(rng)), learner(critic), crew)

    def improve(self, state: PPOState, now: Round, rng: np.random.Generator) -> tuple[PPOState, int, Metrics]:
        explorer = sampling(partial(self._act, resident(self.weights(state))), self.world, rng)
        rows = self._batch(state, by_episode(*self.episodes.run(state.crew, explorer, now.steps, rng)))
        updates = max(round(now.steps * self.agent.updates_per_step), 1)
        batches = take(rows, rng.integers(len(rows.value), size=(updates, self.agent.batch)))
        rate = np.array(now.decay * self.agent.learning_rate, np.float32)
        actor, _ = fit(state.actor, rate, actor_loss, batches, self.settings)
        critic, loss = fit(state.critic, rate, critic_loss, batches)
        return PPOState(actor, critic, state.crew), now.steps, {"critic_loss": float(loss)}

    def weights(self, state: PPOState) -> MLP:
        return on_host(state.actor.model)

    def untrained(self, rng: np.random.Generator) -> MLP:
        return Actor.init(self.agent, self.world, rng)

    def policy(self, weights: MLP, mode: Mode) -> Policy:
        return steered(self.environment, Actor(self.agent, self.world, weights))

    def _batch(self, state: PPOState, rows: Transitions) -> Batch:
        agent = self.agent
        critic = on_host(state.critic.model)
        features = view(agent, self.world, rows.pose, rows.senses, rows.waypoint)
        following = view(agent, self.world, rows.next_pose, rows.next_senses, rows.waypoint)
        value, next_value = (agent.value_scale * critic(each)[:, 0] for each in (features, following))
        reward, terminated = rewards(
            agent, self.world, rows, rows.waypoint, arrival_radius(agent, self.subtask, self.world)
        )
        errors = reward + agent.discount * next_value * ~terminated - value
        advantage = advantages(errors, (rows.later > 0) & ~terminated, agent.discount * self.settings.trace)
        unsquashed = np.arctanh(rows.action.clip(-1 + 1e-6, 1 - 1e-6))
        return Batch(
            features,
            unsquashed,
            log_density(*gaussian(self.weights(state), features), unsquashed),
            (advantage - advantage.mean()) / (advantage.std() + 1e-6),
            (value + advantage) / agent.value_scale,
        )
