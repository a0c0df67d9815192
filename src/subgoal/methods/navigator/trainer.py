"""The agent learns on the planner's routes, and the planner's prices from what those routes cost the agent."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from subgoal.core.networks import MLP
from subgoal.core.trees import Tree
from subgoal.core.values import Metrics, Round
from subgoal.learning.optim import Learner, learner, on_host, stepped
from subgoal.methods.method import TrainingEnvironment
from subgoal.methods.navigator.acting import FIRST_PRICES, NavigatorActing
from subgoal.methods.navigator.practice import Practice, Record, Robot
from subgoal.methods.navigator.worlds import Worlds, draw_worlds
from subgoal.navigation.chart import GAPS, SQUEEZED
from subgoal.navigation.steering import PilotWeights

STRETCH = 24
"""Steps that a gradient passes back through."""
MOST_ROBOTS = 64
FEWEST_UPDATES = 3000
"""A short run has fewer robots, so that it still makes this many."""
STEPS_TO_A_WORLD = 8000
CONTACT = 50.0
"""What one counts for in a price, in steps."""
TRUST = 30.0
"""The steps' worth of evidence that the first prices count for."""


class NavigatorState(NamedTuple):
    net: Learner[MLP]
    spent: np.ndarray  # gap: recent costs there
    gained: np.ndarray  # gap: and the progress that they bought


def prices_from(spent: np.ndarray, gained: np.ndarray) -> np.ndarray:
    """Over the price on open floor. More room is never dearer, and always a little cheaper."""
    prices = (spent + TRUST * FIRST_PRICES) / (np.maximum(gained, 0) + TRUST)
    return np.maximum.accumulate(prices[::-1] / prices[-1])[::-1].clip(1, SQUEEZED - 1) + 0.1 * (GAPS[-1] - GAPS)


class NavigatorTrainer:
    def __init__(self, environment: TrainingEnvironment) -> None:
        config = environment.config
        self.settings = config.navigator
        self.acting = NavigatorActing(environment)
        self.practice = Practice(self.settings, self.acting.steering)
        self.robots = int(np.clip(config.steps // (STRETCH * FEWEST_UPDATES), 4, MOST_ROBOTS))
        self.worlds = int(np.clip(min(config.steps, config.round_steps) // STEPS_TO_A_WORLD, 8, 128))
        self._start = jax.jit(jax.vmap(self.practice.started, (None, 0)))
        self._update = jax.jit(self._updated)

    def init(self, rng: np.random.Generator) -> NavigatorState:
        return NavigatorState(learner(self.acting.untrained(rng).net), 0 * GAPS, 0 * GAPS)

    def improve(
        self, state: NavigatorState, now: Round, rng: np.random.Generator
    ) -> tuple[NavigatorState, int, Metrics]:
        worlds = jax.device_put(draw_worlds(self.acting.steering, self.weights(state).prices, self.worlds, rng))
        robots = self._start(worlds, _keys(rng, self.robots))
        net, records = state.net, []
        for left in range(now.steps, 0, -STRETCH * self.robots):
            fading = 0.5 + 0.5 * left / now.steps if now.last else 1.0
            rate = np.float32(
                self.settings.learning_rate * now.decay * fading * min(1, (1 + int(net.moments.count)) / 50)
            )
            net, robots, record = self._update(net, worlds, robots, _keys(rng, self.robots), rate, left)
            records.append(record)
        record = Record(*map(np.concatenate, zip(*jax.device_get(records[len(records) // 2 :]), strict=True)))
        live = max(int(record.live.sum()), 1)
        metrics = {
            "pace": float(record.progress[record.live].sum() / live),
            "step_cost": float(record.cost[record.live].sum() / live),
            "roughness": float(record.roughness[record.live].sum() / live),
            "contact_rate": float(record.contact.sum() / live),
        }
        return (
            self._priced(state._replace(net=net), record) if self.settings.learning_rate else state,
            now.steps,
            metrics,
        )

    def weights(self, state: NavigatorState) -> PilotWeights:
        learned = self.settings.prices == "learned"
        prices = prices_from(state.spent, state.gained) if learned else 1 + 0.1 * (GAPS[-1] - GAPS)
        return PilotWeights(on_host(state.net.model), prices)

    def with_agent_of(self, state: NavigatorState, restore: Callable[[str, Tree], Tree]) -> NavigatorState:
        return restore("state", state)

    def _priced(self, state: NavigatorState, record: Record) -> NavigatorState:
        """A step counts for the two gaps that its own lies between. Earlier rounds count half."""
        gap = record.gap[record.plain]
        shares = np.stack([np.interp(gap, GAPS, row) for row in np.eye(len(GAPS))])
        spent = shares @ (record.cost + CONTACT * record.contact)[record.plain]
        return state._replace(
            spent=state.spent / 2 + spent, gained=state.gained / 2 + shares @ record.progress[record.plain]
        )

    def _updated(
        self, net: Learner[MLP], worlds: Worlds, robots: Robot, keys: jax.Array, rate: jax.Array, left: jax.Array
    ) -> tuple[Learner[MLP], Robot, Record]:
        """Each robot drives a stretch, of which only so many steps are left to the round."""
        allowed = jnp.arange(self.robots * STRETCH).reshape(self.robots, STRETCH) < left

        def stretch(
            model: MLP, robot: Robot, key: jax.Array, allowed: jax.Array
        ) -> tuple[Robot, tuple[jax.Array, Record]]:
            renewal, noise = jax.random.split(key)
            robot = self.practice.renewed(worlds, robot, renewal)
            step = partial(self.practice.step, model, worlds)
            return jax.lax.scan(
                lambda robot, given: step(robot, *given), robot, (jax.random.normal(noise, (STRETCH, 9)), allowed)
            )

        def loss(model: MLP) -> tuple[jax.Array, tuple[Robot, Record]]:
            after, (losses, record) = jax.vmap(partial(stretch, model))(robots, keys, allowed)
            return jnp.sum(losses), (after, record)

        gradient, (robots, record) = jax.grad(loss, has_aux=True)(net.model)
        size = optax.tree.norm(gradient) + 1e-6
        return stepped(net, rate, jax.tree.map(lambda slope: slope / size, gradient)), robots, record


def _keys(rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.integers(2**32, size=(count, 2), dtype=np.uint32)
