"""NEXT (Chen et al. 2020): a network that sees the map learns from its own searches to guide them."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from subgoal.config.baselines import NEXTSettings
from subgoal.core.motion import fitting
from subgoal.core.networks import MLP, mlp
from subgoal.core.plans import Mode, Plan
from subgoal.core.rows import take
from subgoal.core.shapes import Features, Matrices, Numbers, Outputs, Poses
from subgoal.core.space import Space, namespace
from subgoal.core.values import Metrics, Round
from subgoal.errors import InputError
from subgoal.experience.replay import Replay
from subgoal.learning.optim import Learner, fit, learner, on_host
from subgoal.methods.baselines.acting import along, sliding
from subgoal.methods.baselines.next_search import Guide, search
from subgoal.methods.method import TrainingEnvironment
from subgoal.policy.policy import Policy

SLOTS = 8
FEATURES = 8
ROUNDS = 20
CHANNELS = SLOTS * FEATURES
MOST_CELLS = 32 * 32
POINTS = 64
"""Of a path, as it is stored."""
PATHS_PER_UPDATE = 2
VALUE_UNIT = 5.0


class Network(NamedTuple):
    slots: MLP
    first: Matrices  # 3×3 kernels, from the goal's embedding and the map to the cells' first state
    spread: Matrices  # 3×3 kernels
    gates: Matrices  # of the LSTM cell that all cells share
    head: MLP


class Paths(NamedTuple):
    goal: Features  # path, feature
    states: Features  # path, point, feature
    moves: Poses  # in the tree's steps, as is what remains
    remaining: Numbers


class NEXTState(NamedTuple):
    network: Learner[Network]
    paths: Replay[Paths]


def inputs(space: Space, poses: np.ndarray) -> np.ndarray:
    """The position in cells, then what the slots are chosen by."""
    return np.concatenate([poses[..., :2], space.centred(poses), np.cos(2 * np.pi * poses[..., :2])], -1)


def embed(network: Network, states: Features, shape: tuple[int, ...]) -> tuple[Outputs, Outputs]:
    """A softmax over the cells, and one over the slots."""
    xp = namespace(states)

    def softmax(logits: Outputs) -> Outputs:
        odds = xp.exp(logits - logits.max(-1, keepdims=True))
        return odds / odds.sum(-1, keepdims=True)

    rows, columns = (
        softmax(-4 * (states[..., 1 - axis, None] - 0.5 - np.arange(shape[axis], dtype=np.float32)) ** 2)
        for axis in (0, 1)
    )
    cells = (rows[..., None] * columns[..., None, :]).reshape(*states.shape[:-1], -1)
    return cells, softmax(network.slots(states[..., 2:]))


@jax.jit
def table(network: Network, walls: jax.Array, goal: jax.Array) -> jax.Array:
    """The planning module, run once for each problem. Axes: problem, cell, channel."""

    def convolve(image: jax.Array, kernels: jax.Array) -> jax.Array:
        padded = jnp.pad(image, ((0, 0), (1, 1), (1, 1), (0, 0)))
        height, width = walls.shape
        shifts = [padded[:, down : down + height, right : right + width] for down, right in np.ndindex(3, 3)]
        return jnp.concatenate(shifts, -1) @ kernels

    def step(state: tuple[jax.Array, jax.Array], _: None) -> tuple[tuple[jax.Array, jax.Array], None]:
        hidden, memory = state
        taken = jnp.concatenate([convolve(hidden, network.spread), hidden, jnp.ones_like(hidden[..., :1])], -1)
        write, keep, show, news = jnp.split(taken @ network.gates, 4, -1)
        memory = jax.nn.sigmoid(keep + 1) * memory + jax.nn.sigmoid(write) * jnp.tanh(news)
        return (jax.nn.sigmoid(show) * jnp.tanh(memory), memory), None

    cells, slots = embed(network, goal, walls.shape)
    marked = (8 * cells[..., None] * slots[:, None]).reshape(len(goal), *walls.shape, SLOTS)
    # With the goal marked in its own cell alone, learning can idle for hundreds of updates before any signal arrives.
    offsets = (goal[:, None, None, :2] - 0.5 - np.indices(walls.shape)[::-1].transpose(1, 2, 0)) / 5
    image = jnp.concatenate([marked, offsets, jnp.broadcast_to(walls[..., None], (*marked.shape[:3], 1))], -1)
    hidden, memory = jnp.split(convolve(image, network.first), 2, -1)
    (hidden, _), _ = jax.lax.scan(step, (hidden, memory), length=ROUNDS)
    return hidden.reshape(len(goal), -1, CHANNELS)


def read(network: Network, tables: Features, states: Features, shape: tuple[int, ...]) -> tuple[Numbers, Poses]:
    """For states by problem, the length that remains and the mean move, in the tree's steps."""
    xp = namespace(states)
    cells, slots = embed(network, states, shape)
    observed = ((cells @ tables).reshape(*slots.shape, FEATURES) * slots[..., None]).sum(-2)
    output = network.head(xp.concatenate([4 * observed, states[..., 2:]], -1))
    return VALUE_UNIT * output[..., 0], output[..., 1:]


def loss(network: Network, paths: Paths, walls: jax.Array) -> jax.Array:
    """The moves' negative log-likelihood, up to scale, and the squared error of the value."""
    remaining, moves = read(network, table(network, walls, paths.goal), paths.states, walls.shape)
    return (((moves - paths.moves) ** 2).sum(-1) + ((remaining - paths.remaining) / VALUE_UNIT) ** 2).mean()


@dataclass(eq=False)
class NEXT:
    environment: TrainingEnvironment

    def __post_init__(self) -> None:
        maze, settings = self.environment.maze, self.environment.config.baseline
        assert maze is not None
        assert isinstance(settings, NEXTSettings)
        if maze.map.resolution != 1 or maze.map.cells.size > MOST_CELLS:
            raise InputError(f"next convolves a map that is measured in cells, and takes at most {MOST_CELLS:,}")
        self.settings = settings
        self.world = self.environment.world
        self.walls = maze.map.blocked.astype(np.float32)

    def init(self, rng: np.random.Generator) -> NEXTState:
        return NEXTState(learner(self.untrained(rng)), Replay(self._paths(np.zeros((0, 0), np.float32), []), 0))

    def improve(self, state: NEXTState, now: Round, rng: np.random.Generator) -> tuple[NEXTState, int, Metrics]:
        """Uniform steps fall from all of them to a tenth over the first half of the run."""
        settings = self.settings
        start, goal = self.environment.simulator.draw(self.settings.problems, rng)
        goal = np.array([fitting(self.world, end, self.world.tolerance / 2)[0] for end in goal])
        uniform = max(1 - 1.8 * now.progress, 0.1)
        found = search(self.world, settings, self._guide(self.weights(state), goal), start, goal, uniform, rng)
        network = state.network
        paths = state.paths.add(self._paths(goal, found), 1000)
        metrics: Metrics = {"solved": float(np.mean([len(path) > 0 for path in found]))}
        if paths.size:
            batches = take(paths.rows, paths.draw((settings.updates, PATHS_PER_UPDATE), rng))
            network, value = fit(
                network, np.array(now.decay * settings.learning_rate, np.float32), loss, batches, self.walls
            )
            metrics["planner_loss"] = float(value)
        return NEXTState(network, paths), 0, metrics

    def weights(self, state: NEXTState) -> Network:
        return on_host(state.network.model)

    def untrained(self, rng: np.random.Generator) -> Network:
        space = self.world.space
        size = inputs(space, space.low).size - 2
        shapes = (9 * (SLOTS + 3), 2 * CHANNELS), (9 * CHANNELS, CHANNELS), (2 * CHANNELS + 1, 4 * CHANNELS)
        first, spread, gates = (rng.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in shapes)
        return Network(mlp(size, 32, SLOTS, rng), first, spread, gates, mlp(FEATURES + size, 128, 1 + space.size, rng))

    def policy(self, weights: Network, mode: Mode) -> Policy:
        def plan(start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
            goal = fitting(self.world, goal, self.world.tolerance / 2)[:1]
            rng = np.random.default_rng(0)
            (path,) = search(self.world, self.settings, self._guide(weights, goal), start[None], goal, 0.1, rng)
            return along(self.world, path)

        return sliding(self.environment, plan)

    def _guide(self, network: Network, goal: np.ndarray) -> Guide:
        features = partial(inputs, self.world.space)
        tables = np.asarray(table(network, self.walls, features(goal)))
        return lambda problems, poses: read(network, tables[problems], features(poses), self.walls.shape)

    def _paths(self, goal: np.ndarray, found: list[np.ndarray]) -> Paths:
        """Points evenly along each path that was found, each with the move to the point one step further."""
        space = self.world.space
        reach = self.settings.reach
        rows = []
        for end, path in zip(goal, found, strict=True):
            if len(path) > 1:
                changes = np.concatenate([path[:1], space.difference(path[:-1], path[1:])])
                lengths = np.append(0, np.cumsum(space.distance(path[:-1], path[1:])))
                at = np.linspace(0, lengths[-1], POINTS)
                here, ahead = (
                    np.stack([np.interp(at + lead, lengths, axis) for axis in changes.cumsum(0).T], 1)
                    for lead in (0, reach)
                )
                moves = (ahead - here) / space.step / reach
                rows.append((inputs(space, end), inputs(space, space.confine(here)), moves, (lengths[-1] - at) / reach))
        size = inputs(space, space.low).size
        shapes = (size,), (POINTS, size), (POINTS, space.size), (POINTS,)
        return Paths(
            *(np.array([row[n] for row in rows], np.float32).reshape(-1, *shape) for n, shape in enumerate(shapes))
        )
