import numpy as np
import pytest

from subgoal import InputError
from subgoal.envs.gym.arrival import fit


def fitted(inside, spread):
    return fit(inside, np.array(spread, float), np.random.default_rng(0))


@pytest.mark.parametrize(
    ("inside", "radius"),
    [
        (lambda d: np.linalg.norm(d, axis=1) <= 0.45, [0.45, 0.45]),
        (lambda d: (abs(d) < [300, 0.002]).all(1), [300, 0.002]),
        (lambda d: abs(d) @ [1, 4] < 1, [0.5**0.5, 0.5**0.5 / 4]),
    ],
    ids=["ball", "box", "weighted sum"],
)
def test_the_ellipsoid_is_the_largest_inside_the_region(inside, radius):
    arrival = fitted(inside, [1000, 5])
    assert arrival.radius == pytest.approx(radius, rel=2e-3)
    assert not arrival.period.any()
    assert not arrival.centre.any()


@pytest.mark.parametrize(("period", "spread"), [(2 * np.pi, 6), (2 * np.pi, 0.1), (360, 20), (7.3, 7)])
def test_an_angle_wraps_and_a_number_can_be_ignored(period, spread):
    arrival = fitted(lambda d: abs((d[:, 0] + period / 2) % period - period / 2) < period / 50, [spread, 100])
    assert arrival.period == pytest.approx([period, 0], rel=1e-4)
    assert arrival.radius == pytest.approx([period / 50, np.inf], rel=2e-3)


def test_a_threshold_is_aimed_beyond():
    arrival = fitted(lambda d: d[:, 0] >= -0.1, [10])
    assert arrival.centre[0] - arrival.radius[0] == pytest.approx(-0.1, abs=2e-3)
    assert arrival.centre[0] > 0


def test_an_exact_match_needs_a_tolerance():
    with pytest.raises(InputError, match=r"--gym\.tolerance"):
        fitted(lambda d: (d == 0).all(1), [1, 1])
