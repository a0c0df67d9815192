"""MuJoCo's environments. `make test` installs them."""

import pytest

import subgoal


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("PointMaze_Large-v3", ["Arrival: ±0.45, ±0.45", "Action range used: 100%"]),
        ("FetchReach-v4", ["Arrival: ±0.05, ±0.05, ±0.05", "Action range used: 100%"]),
        ("FetchPush-v4", ["The goal is an object", "Action range used: 100%"]),
        ("AntMaze_UMaze-v5", ["Action range used: 15%"]),
    ],
)
def test_what_is_measured(name, said):
    text = "\n".join(subgoal.check(name).lines())
    assert [line for line in said if line not in text] == []
    assert ("object" in text) == (name == "FetchPush-v4")
