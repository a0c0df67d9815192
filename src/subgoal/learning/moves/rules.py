"""The rules learn to tell logged moves from made-up ones, and what each logged move did to the other things."""

from functools import cached_property

import jax
import jax.numpy as jnp
import numpy as np
from scipy.spatial import KDTree

from subgoal.core.rows import join, take
from subgoal.core.things import Arrangement, Things
from subgoal.logs.things.cutting import Moves
from subgoal.planning.moves.rules import Rules, relations, shifts_by, ways

MADE_UP = 7
"""Moves for each logged one."""
SPARSITY, PLENTY = 2e-3, 1000
"""What the loss charges for each input that the network uses, so that it forgets those that no rule needs.

With fewer logged moves than plenty it charges more, or the network would learn them by heart.
"""
SPOTS = 6
"""For each thing, the places where a plan may leave it for a while."""
OFTEN = 4
"""A spot was used at least so many times."""
APART = 3.0
"""In steps of the hand, the least distance between two of them."""


class LoggedMoves:
    def __init__(self, things: Things, before: Arrangement, moves: np.ndarray, after: Arrangement) -> None:
        self.things, self.before, self.moves, self.after = things, before, moves, after
        self.targets = ways(things, after, moves, np.zeros(1))[0]
        self._order = np.argsort(moves, kind="stable")
        self._counts = np.bincount(moves, minlength=things.moves)

    @classmethod
    def of(cls, things: Things, observations: np.ndarray, moves: Moves) -> "LoggedMoves":
        before, after = (things.arrangement(observations[rows]) for rows in (moves.start, moves.end))
        return cls(things, before, moves.move, after)

    def joined(self, other: "LoggedMoves") -> "LoggedMoves":
        before, after = join([self.before, other.before]), join([self.after, other.after])
        return LoggedMoves(self.things, before, np.append(self.moves, other.moves), after)

    @cached_property
    def _strange(self) -> np.ndarray:
        """For each thing a column of logged moves, mostly those after which it lay where it was never put."""
        rng = np.random.default_rng(0)
        columns = []
        for thing in range(self.things.size):
            put = np.vstack([self.targets[self.moves == thing], np.full(self.targets.shape[1], 1e6)])
            odds = KDTree(put).query(self.after.places[:, thing])[0].clip(0.2, APART) ** 2
            columns.append(rng.choice(len(odds), 1000, p=odds / odds.sum()))
        return np.transpose(columns)

    @property
    def sparsity(self) -> np.float32:
        return np.float32(SPARSITY * max(PLENTY / len(self.moves), 1) ** 0.7)

    def spots(self, rng: np.random.Generator) -> np.ndarray:
        """Where each thing was often left. Each next one is the further from the others the better."""
        spots = np.full((self.things.size, SPOTS, self.targets.shape[1]), np.nan, np.float32)
        for thing, own in enumerate(spots):
            places = rng.permutation(self.targets[self.moves == thing])[:1000]
            apart = np.linalg.norm(places[:, None] - places, axis=-1)
            often, away = (
                np.sqrt((apart < APART / 2).sum(1)),
                np.where((apart < APART / 2).sum(1) >= min(OFTEN, len(places) / 20), 1e9, 0),
            )
            for spot in own:
                if (away > APART).any():
                    best = (often * away * (away > APART)).argmax()
                    spot[:] = np.median(places[apart[best] < APART / 2], 0)
                    away = np.minimum(away, apart[best])
        return spots

    def riding(self) -> np.ndarray:
        """As `MoveWeights.riding`."""
        things = self.things
        way = ways(things, self.before, self.moves, self.targets)[1]
        shifts = self.after.places - self.before.places
        shares = (shifts * way[:, None]).sum(-1) / ((way**2).sum(-1, keepdims=True) + 1e-9)
        along = np.linalg.norm(shifts - shares[..., None] * way[:, None], axis=-1) < np.linalg.norm(shifts, axis=-1) / 4
        riding = np.zeros((things.size, things.size), np.float32)
        for thing, carrier in np.argwhere(~np.eye(things.size, dtype=bool)):
            rode = shares[(self.moves == carrier) & along[:, thing] & (shares[:, thing] > 0.5), thing]
            riding[thing, carrier] = np.median(rode) if len(rode) >= OFTEN else 0
        return riding

    def batch(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The relations of logged moves, each followed by made-up ones; the logged ones' ways; and their shifts."""
        things = self.things
        logged = self._some_of(rng.choice(np.flatnonzero(self._counts), count), rng)
        before, moves, targets = self._made_up(logged.repeat(1 + MADE_UP), rng)
        real = slice(None, None, 1 + MADE_UP)
        for part, own in zip((*before, moves, targets), (*self.before, self.moves, self.targets), strict=True):
            part[real] = own[logged]
        way = ways(things, take(before, real), moves[real], targets[real])[1]
        shifts = (self.after.places - self.before.places)[logged] * (moves[real, None] != np.arange(things.size))[
            ..., None
        ]
        rows = relations(things, before, moves, targets)
        return rows.reshape(count, 1 + MADE_UP, *rows.shape[1:]), way, shifts

    def _some_of(self, moves: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A logged move of each of these kinds. Drawing by kind keeps a rare one from seeming impossible."""
        return self._order[self._counts.cumsum()[moves] - 1 - rng.integers(self._counts[moves])]

    def _made_up(self, logged: np.ndarray, rng: np.random.Generator) -> tuple[Arrangement, np.ndarray, np.ndarray]:
        """Each differs from a logged move in few ways, so that the rules must find what really decides."""
        things, count = self.things, len(logged)
        rows = np.arange(count)

        def some(share: float, *shape: int) -> np.ndarray:
            return rng.random((count, *shape)) < share

        def any_logged() -> np.ndarray:
            return rng.integers(len(self.moves), size=count)

        moves = np.where(some(0.4), rng.choice(np.flatnonzero(self._counts), count), self.moves[logged])
        alike = self._some_of(moves, rng)
        own, other = take(self.before, logged), take(self.before, any_logged())
        mixed = some(0.4, 1)
        before = Arrangement(
            np.where((mixed & some(0.6, things.size))[..., None], other.places, own.places),
            np.where(mixed & some(0.6, 1), other.flags, own.flags),
            np.where(mixed & some(0.6, 1), other.context, own.context),
        )
        kept = (moves == self.moves[logged]) & (mixed[:, 0] | some(0.3))
        targets = self.targets[np.where(kept, logged, alike)]
        if not things.size:
            return before, moves, targets
        thing = np.minimum(moves, things.size - 1)
        axes = targets.shape[1]
        beside = before.places[rows, rng.integers(things.size, size=count)]
        beside = beside + rng.normal(size=targets.shape) * rng.choice(
            [0.2, 1.0, 3.0], (count, 1), p=[0.5, 0.3, 0.2]
        ) * some(0.7, axes)
        low, high = self.after.places.min(0)[thing], self.after.places.max(0)[thing]
        anywhere = rng.uniform(low - (high - low) / 2 - APART, high + (high - low) / 2 + APART)
        lay = self.after.places[self._strange[rng.integers(len(self._strange), size=count), thing], thing]
        kind = rng.choice(4, (count, 1), p=[0.5, 0.3, 0.08, 0.12])
        changed = np.where(some(0.75, axes) | (kind == 3), np.choose(kind, [targets, beside, anywhere, lay]), targets)
        return before, moves, changed.astype(np.float32)


def rules_loss(rules: Rules, batch: tuple[jax.Array, jax.Array, jax.Array], sparsity: jax.Array) -> jax.Array:
    rows, way, shifts = batch
    log_odds, matrices = rules(rows)
    telling = jax.nn.softplus(-log_odds[:, 0]).mean() + jax.nn.softplus(log_odds[:, 1:]).mean()
    shifting = abs(shifts_by(matrices[:, 0, :-1], way) - shifts).sum() / len(rows)
    used = jnp.sqrt((rules.relation.weights[0] ** 2).sum(1) + 1e-8).sum()
    return telling + 0.1 * shifting + sparsity * used
