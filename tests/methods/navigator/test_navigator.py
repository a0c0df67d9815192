import json

import gymnasium
import numpy as np
import pytest
import shapely
from shapely import affinity

import subgoal
from subgoal.methods.navigator.trainer import prices_from
from subgoal.navigation.chart import GAPS
from subgoal.runs.configure import configure
from subgoal.runs.run import Run


def test_the_trained_agent_does_the_driving(navigated):
    run = Run.open(navigated)
    results = run.folder.results()
    assert (results["success_rate"], results["env_steps"]) == (1, 240_000)
    assert results["vetoed_share"] < 0.1
    fresh = run.policy("full", run.weights()._replace(net=run.acting.untrained(np.random.default_rng(0)).net))
    assert sum(episode.success for episode in run.environment._chosen(fresh, slice(3))) <= 1


def test_a_passage_is_priced_by_what_it_cost_and_more_room_is_never_dearer():
    gained = np.full(len(GAPS), 1e6)
    prices = prices_from(gained * np.array([8, 8, 2, 6, 2, 2, 2, 2, 2]), gained)
    assert prices == pytest.approx(np.array([4, 4, 3, 3, 1, 1, 1, 1, 1]) + 0.1 * (0.5 - GAPS), abs=1e-3)


def test_a_loaded_policy_drives_the_gymnasium_environment(navigated, office):
    env, policy = gymnasium.make("subgoal/MazeDrive-v0", **office), subgoal.load(navigated)
    seen, _ = env.reset(seed=0, options={"start": [5002, 301.5, 0], "goal": [5002, 305.5, 1.0]})
    done = late = False
    while not (done or late):
        seen, _, done, late, info = env.step(policy.act(seen))
    assert info["is_success"]
    assert policy.plan([5002, 301.5], [5001, 307.1]).status == "no_route"


def test_it_gets_through_errors_a_delay_and_boxes(navigated):
    assert subgoal.evaluate(navigated, episodes=4, pose_error=0.03, delay=1, boxes=1)["success_rate"] == 1


def test_another_map_takes_no_learning_and_a_resumed_run_ends_like_an_unbroken_one(navigated, hook_map, tmp_path):
    small = {"map": hook_map, "maze": {"test_tasks": 2}, "round_steps": 200, "steps": 400, "progress": False}
    assert subgoal.train("maze-drive", from_run=navigated, out=tmp_path / "kept", **small)["success_rate"] == 1
    for name, stop in [("whole", None), ("broken", lambda _: True)]:
        learning = {"navigator": {"learning_rate": 1e-4}, "on_metrics": stop}
        subgoal.train("maze-drive", from_run=navigated, out=tmp_path / name, **small, **learning)
    subgoal.resume(tmp_path / "broken", progress=False)
    old, kept, whole, broken = (
        Run.open(run).weights() for run in (navigated, *(tmp_path / name for name in ("kept", "whole", "broken")))
    )
    assert all(map(np.array_equal, [*old.net.weights, old.prices], [*kept.net.weights, kept.prices]))
    assert all(map(np.array_equal, [*whole.net.weights, whole.prices], [*broken.net.weights, broken.prices]))
    assert not np.array_equal(old.net.weights[0], whole.net.weights[0])


def test_a_rectangle_with_its_laser_in_front_passes_a_door_that_its_disc_could_not(ros_map, tmp_path):
    greys = np.full((60, 120), 254)
    greys[:22, 59:61] = greys[37:, 59:61] = 0
    robot = {"footprint": (0.7, 0.4), "laser": (0.3, 0, 0.2), "field_of_view": 4.7, "range_noise": 0.01, "delay": 0.2}
    subgoal.train(
        "maze-drive",
        map=ros_map(greys),
        drive=robot,
        radius=0.2,
        steps=240_000,
        evaluations=1,
        maze={"test_tasks": 1, "step_limit": 200},
        out=tmp_path / "run",
    )
    (tmp_path / "tasks.csv").write_text("start_x,start_y,start_heading,goal_x,goal_y\n1,0.7,2,5,2.2\n")
    subgoal.evaluate(tmp_path / "run", tasks=tmp_path / "tasks.csv", trajectories=tmp_path / "out.json")
    (episode,) = json.loads((tmp_path / "out.json").read_text())["episodes"]
    walls = shapely.box(2.95, 0, 3.05, 1.15) | shapely.box(2.95, 1.9, 3.05, 3)
    body = shapely.box(-0.35, -0.2, 0.35, 0.2)
    assert episode["success"]
    for x, y, heading in episode["states"]:
        assert not affinity.translate(affinity.rotate(body, heading, use_radians=True), x, y).intersects(walls)


@pytest.mark.parametrize(
    ("task", "settings", "cause"),
    [
        ("maze-drive", {"agent": {"width": 64}}, "it is for --method copilot"),
        ("maze-drive", {"method": "copilot", "drive": {"delay": 0.3}}, "drive.delay setting does not apply"),
        ("maze-point", {"method": "navigator"}, "is for maze-drive"),
        ("maze-point", {"navigator": {"width": 8}}, "does not apply to copilot"),
    ],
)
def test_a_setting_of_the_other_method_is_refused(task, settings, cause):
    with pytest.raises(subgoal.InputError, match=cause):
        configure(task, **settings)
