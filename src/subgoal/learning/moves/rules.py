"""The rules learn to tell logged moves from made-up ones, and what each logged move did to the other things."""

import jax
import jax.numpy as jnp
import numpy as np

from subgoal.core.rows import take
from subgoal.core.things import Arrangement, Things
from subgoal.planning.moves.rules import Rules, relations, shifts_by, ways

MADE_UP = 7
"""Moves for each logged one."""
SPARSITY = 2e-3
"""What the loss charges for each input that the network uses, so that it forgets those that no rule needs."""
SPOTS = 6
"""For each thing, the places where a plan may leave it for a while."""
APART = 3.0
"""In steps of the hand, the least distance between two of them."""


class LoggedMoves:
    def __init__(self, things: Things, before: Arrangement, moves: np.ndarray, after: Arrangement) -> None:
        self.things, self.before, self.moves, self.after = things, before, moves, after
        self.targets = ways(things, after, moves, np.zeros(1))[0]
        self._order = np.argsort(moves, kind="stable")
        self._counts = np.bincount(moves, minlength=things.moves)

    def spots(self, rng: np.random.Generator) -> np.ndarray:
        """Where each thing was most often left."""
        spots = np.full((self.things.count, SPOTS, self.targets.shape[1]), np.nan, np.float32)
        for thing, own in enumerate(spots):
            places = rng.permutation(self.targets[self.moves == thing])[:1000]
            apart = np.linalg.norm(places[:, None] - places, axis=-1)
            free = np.ones(len(places), bool)
            for spot in own[: len(places)]:
                if free.any():
                    best = ((apart < APART / 2).sum(1) * free).argmax()
                    spot[:] = np.median(places[apart[best] < APART / 2], 0)
                    free &= apart[best] > APART
        return spots

    def batch(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The relations of logged moves, each followed by made-up ones; the logged ones' ways; and their shifts."""
        things = self.things
        logged = rng.integers(len(self.moves), size=count)
        before, moves, targets = self._made_up(logged.repeat(1 + MADE_UP), rng)
        real = slice(None, None, 1 + MADE_UP)
        for part, own in zip((*before, moves, targets), (*self.before, self.moves, self.targets), strict=True):
            part[real] = own[logged]
        way = ways(things, take(before, real), moves[real], targets[real])[1]
        shifts = (self.after.places - self.before.places)[logged] * (moves[real, None] != np.arange(things.count))[
            ..., None
        ]
        rows = relations(things, before, moves, targets)
        return rows.reshape(count, 1 + MADE_UP, *rows.shape[1:]), way, shifts

    def _made_up(self, logged: np.ndarray, rng: np.random.Generator) -> tuple[Arrangement, np.ndarray, np.ndarray]:
        """Each differs from a logged move in few ways, so that the rules must find what really decides."""
        things, count = self.things, len(logged)
        rows = np.arange(count)

        def some(share: float, *shape: int) -> np.ndarray:
            return rng.random((count, *shape)) < share

        def any_logged() -> np.ndarray:
            return rng.integers(len(self.moves), size=count)

        moves = np.where(some(0.4), rng.choice(np.flatnonzero(self._counts), count), self.moves[logged])
        alike = self._order[self._counts.cumsum()[moves] - 1 - rng.integers(self._counts[moves])]
        own, other = take(self.before, logged), take(self.before, any_logged())
        mixed = some(0.4, 1)
        before = Arrangement(
            np.where((mixed & some(0.6, things.count))[..., None], other.places, own.places),
            np.where(mixed & some(0.6, 1), other.flags, own.flags),
            np.where(mixed & some(0.6, 1), other.context, own.context),
        )
        kept = (moves == self.moves[logged]) & (mixed[:, 0] | some(0.3))
        targets = self.targets[np.where(kept, logged, alike)]
        if not things.count:
            return before, moves, targets
        thing = np.minimum(moves, things.count - 1)
        axes = targets.shape[1]
        beside = before.places[rows, rng.integers(things.count, size=count)]
        beside = beside + rng.normal(size=targets.shape) * rng.choice(
            [0.2, 1.0, 3.0], (count, 1), p=[0.5, 0.3, 0.2]
        ) * some(0.7, axes)
        low, high = self.after.places.min(0)[thing], self.after.places.max(0)[thing]
        anywhere = rng.uniform(low - (high - low) / 2 - APART, high + (high - low) / 2 + APART)
        lay = self.after.places[any_logged(), thing]
        kind = rng.choice(4, (count, 1), p=[0.5, 0.3, 0.08, 0.12])
        changed = np.where(some(0.75, axes) | (kind == 3), np.choose(kind, [targets, beside, anywhere, lay]), targets)
        return before, moves, changed.astype(np.float32)


def rules_loss(rules: Rules, batch: tuple[jax.Array, jax.Array, jax.Array]) -> jax.Array:
    rows, way, shifts = batch
    log_odds, matrices = rules(rows)
    telling = jax.nn.softplus(-log_odds[:, 0]).mean() + jax.nn.softplus(log_odds[:, 1:]).mean()
    shifting = abs(shifts_by(matrices[:, 0, :-1], way) - shifts).sum() / len(rows)
    used = jnp.sqrt((rules.relation.weights[0] ** 2).sum(1) + 1e-8).sum()
    return telling + 0.1 * shifting + SPARSITY * used
