"""The gradient step, written once."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import equinox as eqx
import jax
import numpy as np
import optax

from subgoal.core.shapes import Scalar

Model = TypeVar("Model")
ADAM = optax.scale_by_adam()


class Learner(eqx.Module, Generic[Model]):
    model: Model
    moments: optax.ScaleByAdamState


def learner(model: Model) -> Learner[Model]:
    """Made with NumPy, because each JAX operation outside `jit` would be compiled on its own."""
    mean, variance = (jax.tree.map(np.zeros_like, model) for _ in range(2))
    return Learner(model, optax.ScaleByAdamState(np.zeros((), np.int32), mean, variance))


def descend(
    state: Learner[Model], rate: Scalar, loss: Callable[..., jax.Array], *args: Any
) -> tuple[Learner[Model], jax.Array]:
    """One step of Adam on `loss(model, *args)`. Also returns the loss."""
    value, gradient = jax.value_and_grad(loss)(state.model, *args)
    return stepped(state, rate, gradient), value


def stepped(state: Learner[Model], rate: Scalar, gradient: Any) -> Learner[Model]:
    direction, moments = ADAM.update(gradient, state.moments)
    return Learner(jax.tree.map(lambda weight, step: weight - rate * step, state.model, direction), moments)


@eqx.filter_jit
def fit(
    state: Learner[Model], rate: Scalar, loss: Callable[..., jax.Array], batches: Any, *args: Any
) -> tuple[Learner[Model], jax.Array]:
    """A step on `loss(model, batch, *args)` for each batch along the first axis. Also returns the mean loss."""
    state, losses = jax.lax.scan(lambda state, batch: descend(state, rate, loss, batch, *args), state, batches)
    return state, losses.mean()


def on_host(tree: Model) -> Model:
    """Weights for NumPy to act with. Broken ones stop here, before they reach a simulator, a search or a file."""
    tree = jax.tree.map(np.asarray, tree)
    if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(tree)):
        raise FloatingPointError("a network's loss or weight is not finite")
    return tree
