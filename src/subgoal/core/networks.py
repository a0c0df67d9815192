"""A multilayer perceptron that runs on NumPy and JAX alike, so that a trained policy needs only NumPy."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .shapes import Features, Matrices, Numbers, Outputs
from .space import namespace


class MLP(NamedTuple):
    weights: tuple[Matrices, ...]
    biases: tuple[Outputs, ...]

    @classmethod
    def read(cls, arrays: Mapping[str, np.ndarray], name: str) -> "MLP":
        """One of two hidden layers, from the arrays that `flatten` gave."""
        return cls(*(tuple(arrays[f"{name}.{part}.{layer}"] for layer in range(3)) for part in cls._fields))

    def __call__(self, x: Features) -> Outputs:
        xp = namespace(self.weights[0])
        for weight, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            x = xp.maximum(x @ weight + bias, 0)
        return x @ self.weights[-1] + self.biases[-1]


def mlp(inputs: int, width: int, outputs: int, rng: np.random.Generator, output_scale: float = 1.0) -> MLP:
    """Two hidden layers with ReLU."""
    shapes = list(pairwise((inputs, width, width, outputs)))
    weights = [rng.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in shapes]
    weights[-1] *= output_scale
    return MLP(tuple(weights), tuple(np.zeros(size, np.float32) for _, size in shapes))


def log_density(mean: Outputs, log_std: Outputs, value: Outputs) -> Numbers:
    spread = (value - mean) * namespace(log_std).exp(-log_std)
    return (-0.5 * spread**2 - log_std - 0.5 * float(np.log(2 * np.pi))).sum(-1)


def gaussian(net: MLP, features: Features) -> tuple[Outputs, Outputs]:
    """Reads a network's outputs as means and log deviations."""
    output = net(features)
    size = output.shape[-1] // 2
    return output[..., :size], output[..., size:].clip(-5, 2)
