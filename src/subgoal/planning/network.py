"""The planner network. It embeds nodes so that a distance between embeddings stands for cost, and reads no edge."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ..core.networks import MLP, mlp
from ..core.shapes import Embeddings, Numbers
from ..core.space import namespace

if TYPE_CHECKING:
    from subgoal.config.parts import LandmarkPlannerSettings

MOST_REMEMBERED = 2**24
"""The most costs between nodes that are kept for each direction."""


def planner_network(features: int, settings: LandmarkPlannerSettings, rng: np.random.Generator) -> MLP:
    return mlp(features, settings.width, 2 * settings.groups * settings.group_size, rng, 0.1)


def quasimetric(start: Embeddings, end: Embeddings, groups: int) -> Numbers:
    """A distance between embeddings that differs by direction.

    The first half of an embedding gives a sum of Euclidean distances, since one alone cannot describe branching
    corridors. The second half adds its largest rise. By a sum of the rises, a loop would cost the same both ways round.
    """
    xp = namespace(start)
    change = end - start
    half = change.shape[-1] // 2
    squares = (change[..., :half] ** 2).reshape(*change.shape[:-1], groups, half // groups).sum(-1)
    return 10 * (xp.sqrt(squares + 1e-4).sum(-1) + 4 * xp.maximum(change[..., half:].max(-1), 0))


def split_cost(to_middle: np.ndarray, from_middle: np.ndarray) -> np.ndarray:
    """Rates midpoints. A plain sum would be the same all along the best route; squares favour its middle."""
    return to_middle**2 + from_middle**2


class Estimates:
    """What the network takes the costs between a graph's nodes to be."""

    def __init__(self, embeddings: np.ndarray, groups: int) -> None:
        self.embeddings = embeddings
        remembering = lru_cache(MOST_REMEMBERED // max(len(embeddings), 1))
        self.outward = remembering(lambda node: quasimetric(embeddings[node], embeddings, groups))
        self.inward = remembering(lambda node: quasimetric(embeddings, embeddings[node], groups))
