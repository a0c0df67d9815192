import pytest
import toys
from toys import Bogged, Field, Prairie, Puck


@pytest.mark.parametrize(
    ("make", "found"), [(Puck, True), (Field, False), (Bogged, False), (Prairie, False), (toys.Gridded, False)]
)
def test_an_object_is_told_from_a_robot_even_a_stuck_or_slow_one(environment_of, make, found):
    assert environment_of(make).measures.object_goal == found


def test_an_object_is_sought_with_noise_and_sensed_on_the_scale_of_a_step(environment_of):
    """A step is at most 0.2, and the puck's offset spans about 8."""
    plain, pushing = environment_of(Puck, object_goal=False), environment_of(Puck)
    assert (plain.config.agent.view, plain.config.agent.entropy) == ("located", -0.5)
    assert (pushing.config.agent.view, pushing.config.agent.entropy) == ("local", 0.1)
    assert min(plain.measures.sense_scale) > 3
    assert pushing.measures.sense_scale == pytest.approx([0.4, 0.4], abs=0.1)
