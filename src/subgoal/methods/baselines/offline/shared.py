"""What the baselines for logs share: their networks, the goals of a batch, and their rounds."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from subgoal.core.networks import MLP
from subgoal.core.plans import Mode
from subgoal.core.shapes import Actions, Features, Goals, Numbers, Observations, Outputs, Scalar
from subgoal.core.space import namespace
from subgoal.core.values import Metrics, Observation, Round, Transitions
from subgoal.errors import InputError
from subgoal.experience.replay import Replay
from subgoal.experience.rollout import no_experience
from subgoal.learning.optim import Learner, descend, learner, on_host
from subgoal.methods.baselines.acting import steered
from subgoal.methods.method import TrainingEnvironment, logged_steps, updates_on_logs
from subgoal.policy.policy import Policy

PER_CALL = 50
Networks = dict[str, MLP]
Batch = dict[str, Numbers]
SHARES_OF_VALUE_GOALS = 0.2, 0.5, 0.3
"""The state itself, a later one of its episode, and any."""
SPREAD = 2.0
"""Poses are scaled to lie within this either way."""


class LoggedState(NamedTuple):
    networks: Learner[tuple[MLP, ...]]
    targets: tuple[MLP, ...]
    replay: Replay[Transitions]
    crew: Any = ()


def forward(net: MLP, *inputs: Features) -> Outputs:
    """Each hidden layer is followed by GELU and then normalised."""
    xp = namespace(net.weights[0])
    x = xp.concatenate(inputs, -1)
    for weight, bias in zip(net.weights[:-1], net.biases[:-1], strict=True):
        x = x @ weight + bias
        x = x * (1 + xp.tanh(0.851 * x)) / 2
        x = x - x.mean(-1, keepdims=True)
        x = x / xp.sqrt((x * x).mean(-1, keepdims=True) + 1e-6)
    return x @ net.weights[-1] + net.biases[-1]


def expectile_loss(sign: jax.Array, error: jax.Array, expectile: float) -> jax.Array:
    return (jnp.where(sign >= 0, expectile, 1 - expectile) * error**2).mean()


def surprise(mean: jax.Array, action: jax.Array) -> jax.Array:
    """−log π(action) for a Gaussian of deviation 1, less a constant."""
    return 0.5 * ((mean - action) ** 2).sum(-1)


def bounded(mean: jax.Array) -> jax.Array:
    """An action for a critic to judge. The gradient passes the bound, or a mean beyond it would stay there."""
    return mean + jax.lax.stop_gradient(mean.clip(-1, 1) - mean)


def extraction_loss(worth: jax.Array, mean: jax.Array, action: jax.Array, cloning: Scalar) -> jax.Array:
    """The critic's worth of the actor's action, over its mean size, and a cloning term (DDPG+BC)."""
    outside = surprise(mean, mean.clip(-1, 1))
    gain = worth / jax.lax.stop_gradient(abs(worth).mean() + 1e-6)
    return (cloning * surprise(mean, action) + outside - gain).mean()


class LoggedBaseline(ABC):
    """All of a method's networks descend the sum of their losses together."""

    names: tuple[str, ...]
    """Of its networks."""
    takes_discrete_actions = True

    def __init__(self, environment: TrainingEnvironment) -> None:
        self.environment, self.world = environment, environment.world
        self.agent = environment.config.agent
        self.settings: Any = environment.config.baseline
        if self.world.choices and not self.takes_discrete_actions:
            raise InputError(f"{environment.config.method} needs continuous actions; gcbc and hiql take discrete ones")
        self.goal_size = self.goal(self.world.space.low).size
        self.state_size = self.goal_size + self.world.senses

    @abstractmethod
    def shapes(self) -> list[tuple[int, int]]:
        """The inputs and outputs of each network."""

    @abstractmethod
    def batch(self, rows: Transitions, slots: np.ndarray, stored: int, rng: np.random.Generator) -> Batch:
        """What its loss needs, besides the state, the action and the next state."""

    @abstractmethod
    def loss(self, nets: Networks, targets: Networks, batch: Batch) -> jax.Array: ...

    def mean_action(self, nets: Networks, state: Observations, goal: Goals) -> Actions:
        return forward(nets["actor"], state, goal)

    def goal(self, pose: np.ndarray) -> np.ndarray:
        return (SPREAD * self.world.space.centred(pose)).astype(np.float32)

    def state(self, pose: np.ndarray, senses: np.ndarray) -> np.ndarray:
        return np.concatenate([self.goal(pose), senses], -1)

    def later(self, rows: Transitions, slots: np.ndarray, ahead: np.ndarray | int) -> np.ndarray:
        """The step that ends so many on, or with the episode."""
        return (slots + np.minimum(ahead - 1, rows.later[slots])) % len(rows.later)

    def actor_goals(self, rows: Transitions, slots: np.ndarray, stored: int, rng: np.random.Generator) -> np.ndarray:
        """Steps, at whose ends the goals lie: any later one of the episode, or for a share any at all."""
        own = self.later(rows, slots, 1 + rng.integers(rows.later[slots] + 1))
        share = getattr(self.settings, "random_goals", 0)
        return np.where(rng.random(slots.shape) < share, rng.integers(stored, size=slots.shape), own)

    def discounted_goals(self, rows: Transitions, slots: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rows.next_pose[self.later(rows, slots, rng.geometric(max(1 - self.agent.discount, 1e-6), slots.shape))]

    def value_goals(self, rows: Transitions, slots: np.ndarray, stored: int, rng: np.random.Generator) -> Batch:
        """A step costs 1, unless its goal is the very state that it starts from."""
        kind = rng.choice(3, (*slots.shape, 1), p=SHARES_OF_VALUE_GOALS)
        anywhere = rows.pose[rng.integers(stored, size=slots.shape)]
        goals = np.choose(kind, [rows.pose[slots], self.discounted_goals(rows, slots, rng), anywhere])
        return {"value_goal": self.goal(goals), "goes_on": (kind[..., 0] > 0).astype(np.float32)}

    def untrained(self, rng: np.random.Generator) -> tuple[MLP, ...]:
        def network(inputs: int, outputs: int) -> MLP:
            shapes = list(pairwise([inputs, *[self.agent.width] * self.settings.layers, outputs]))
            weights = tuple(rng.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in shapes)
            return MLP(weights, tuple(np.zeros(size, np.float32) for _, size in shapes))

        nets = tuple(network(*shape) for shape in self.shapes())
        nets[self.names.index("actor")].weights[-1][:] *= 0.01
        return nets

    def init(self, rng: np.random.Generator) -> LoggedState:
        nets = self.untrained(rng)
        return LoggedState(learner(nets), nets, Replay(no_experience(self.world)[0], 0))

    def improve(self, state: LoggedState, now: Round, rng: np.random.Generator) -> tuple[LoggedState, int, Metrics]:
        if not now.number:
            state = state._replace(replay=state.replay.add(logged_steps(self.environment), self.agent.replay))
        state, metrics = self.learn(state, updates_on_logs(self.environment.config, now), True, now.decay, rng)
        return state, 0, metrics

    def learn(
        self, state: LoggedState, updates: int, on_logs: bool, decay: float, rng: np.random.Generator
    ) -> tuple[LoggedState, Metrics]:
        networks, targets, replay, _ = state
        rows = replay.rows
        metrics = Metrics()
        for _ in range(-(-updates // PER_CALL) if replay.size else 0):
            slots = replay.draw((PER_CALL, self.agent.batch), rng)
            batches = self.batch(rows, slots, replay.size, rng) | {
                "state": self.state(rows.pose[slots], rows.senses[slots]),
                "action": rows.action[slots],
                "next_state": self.state(rows.next_pose[slots], rows.next_senses[slots]),
                "on_logs": np.full(PER_CALL, on_logs),
            }
            networks, targets, loss = self._update(networks, targets, batches, np.float32(decay))
            metrics["loss"] = float(loss)
        return state._replace(networks=networks, targets=targets), metrics

    @cached_property
    def _update(self) -> Callable[..., Any]:
        def loss(nets: tuple[MLP, ...], targets: tuple[MLP, ...], batch: Batch) -> jax.Array:
            return self.loss(self._named(nets), self._named(targets), batch)

        @jax.jit
        def update(networks: Any, targets: Any, batches: Batch, decay: jax.Array) -> Any:
            def step(both: Any, batch: Batch) -> Any:
                networks, value = descend(both[0], decay * self.agent.learning_rate, loss, both[1], batch)
                return (networks, optax.incremental_update(networks.model, both[1], self.agent.target_rate)), value

            both, losses = jax.lax.scan(step, (networks, targets), batches)
            return *both, losses.mean()

        return update

    def weights(self, state: LoggedState) -> tuple[MLP, ...]:
        return on_host(state.networks.model)

    def actions(self, weights: tuple[MLP, ...], seen: Observation, goal: np.ndarray) -> np.ndarray:
        return self.mean_action(self._named(weights), self.state(seen.pose, seen.senses), self.goal(goal))

    def policy(self, weights: tuple[MLP, ...], mode: Mode) -> Policy:
        return steered(
            self.environment, lambda seen, waypoint, noise: self.actions(weights, seen, waypoint).clip(-1, 1)
        )

    def _named(self, nets: tuple[MLP, ...]) -> Networks:
        return dict(zip(self.names, nets, strict=True))
