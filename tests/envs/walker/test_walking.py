import json
import shutil

import gymnasium
import numpy as np
import pytest
from PIL import Image

import subgoal
from subgoal.config.parts import DifficultySettings
from subgoal.envs.episodes import Episode
from subgoal.envs.family import EvalOptions
from subgoal.envs.walker.environment import WalkerEnvironment
from subgoal.experience.source import Rollouts
from subgoal.learning.batches import rewards
from subgoal.methods.copilot.difficulty import Difficulty
from subgoal.planning.straight import StraightPlanner
from subgoal.runs.configure import configure
from subgoal.runs.run import Run


@pytest.fixture(scope="module")
def walked(shared):
    run = shared("walker", lambda out: subgoal.train("walker", preset="smoke", out=out))
    return json.loads((run / "results.json").read_text()) | {"run": str(run)}


class Risky:
    """A sub-task's risk is the cube of the stumps' height."""

    def __call__(self, start, end):
        return self.steps(start, end) / 5 + start[:, 1] ** 3

    def steps(self, start, end):
        return 10 * abs(end - start)[:, 0]


def test_the_test_tracks_are_those_of_the_registered_environment(walked):
    with Run.open(walked["run"]) as run:
        episodes, policy = run.environment.test(run.policy(), EvalOptions(100)), run.policy()
    pairs = {tuple(episode.start[1:].round(2)) for episode in episodes}
    assert pairs == {(round(0.15 + 0.3 * h, 2), round(0.6 + 1.2 * s, 2)) for h in range(10) for s in range(5)}
    env = gymnasium.make("subgoal/Walker-v0", height=0.15, spacing=0.6, step_limit=60, reward_type="dense")
    (seen, _), total = env.reset(seed=1), 0
    for _ in range(10):
        seen, reward, *_ = env.step(policy.act(seen))
        total += reward
    assert seen["achieved_goal"] == pytest.approx(episodes[50].states[10], abs=1e-3)
    assert walked["episodes"] == 50
    assert (len({episode.task for episode in episodes}), walked["tasks_met_in_training"]) == (100, 0)


def test_a_track_may_be_finished_without_being_mastered():
    """Each pair of height and spacing has two tracks. The first pair masters both, and the second finishes one."""
    place = np.zeros(3)
    episodes = [Episode(place, place, place[None], "fell", total_reward=-100.0, mastered=False) for _ in range(100)]
    episodes[0] = episodes[50] = Episode(place, place, place[None], "arrived", total_reward=300.0, mastered=True)
    episodes[1] = Episode(place, place, place[None], "arrived", total_reward=200.0, mastered=False)
    summary = WalkerEnvironment(configure("walker")).summary(episodes, True)
    assert (summary["finished_rate"], summary["mean_return"]) == pytest.approx((0.03, -89))
    assert summary["mastery"] == [[1, 0, 0, 0, 0], *[[0] * 5] * 9]


def test_a_run_plans_and_is_shown(walked, tmp_path):
    walked = {"run": str(shutil.copytree(walked["run"], tmp_path / "run"))}
    policy = subgoal.load(walked["run"])
    waypoints = policy.plan([5, 1, 3], [80]).waypoints[:, 0]
    assert (waypoints[0], waypoints[-1], len(waypoints) > 5) == (5, 80, True)
    with pytest.raises(subgoal.InputError, match="height and spacing"):
        policy.plan([5], [80])
    with pytest.raises(subgoal.InputError, match="context"):
        subgoal.export(walked["run"], walked["run"] + "-export")
    paths = subgoal.show(walked["run"])
    assert [path.name for path in paths] == ["curve.png", "mastery.png", "subgoals.png", "episode.gif"]
    with Image.open(paths[-1]) as video:
        assert video.n_frames > 5


def test_at_full_weight_the_agent_trains_on_the_walkers_own_reward():
    config, rng = configure("walker", agent={"own_reward": 1, "contact_reward": 0}), np.random.default_rng(0)
    world, simulator = (environment := WalkerEnvironment(config)).world, environment.simulator
    curriculum = Difficulty(DifficultySettings(robots=1), config.subtask, world, simulator)
    state, robots = curriculum.init(rng)

    def direct(robots):
        curriculum.direct(state, StraightPlanner(world, Risky()), Risky(), rng, robots)

    steps, _ = Rollouts(simulator, world, config.subtask, 30).collect(
        robots, direct, lambda *_: rng.uniform(-1, 1, (1, 4)), 30, rng
    )
    reward, terminated = rewards(config.agent, world, steps, steps.waypoint, 0)
    assert reward.sum() == pytest.approx(simulator._walks[0].total, abs=1e-2)
    assert not terminated.any()


@pytest.mark.parametrize(("challenge", "low", "high"), [(0.2, 0.4, 0.8), (4, 1.4, 1.8)])
def test_the_curriculum_favours_tracks_of_some_risk(challenge, low, high):
    environment, settings = (
        WalkerEnvironment(config := configure("walker")),
        DifficultySettings(challenge=challenge, uniform=0),
    )
    curriculum = Difficulty(settings, config.subtask, environment.world, environment.simulator)
    heights = curriculum._choose(Risky(), 400, np.random.default_rng(0)).start[:, 1]
    assert low < np.median(heights) < high
    assert heights.std() < 0.6


TINY = {
    "steps": 1200,
    "agent": {"updates_per_step": 1},
    "round_steps": 200,
    "evaluations": 1,
    "walker": {"test_tracks": 1, "step_limit": 20},
}
PAPER = {
    "agent": {"width": 8, "batch": 8},
    "cost": {"width": 8, "updates": 2},
    "planner": {"width": 8, "depth": 2, "updates": 3},
}


@pytest.mark.parametrize("settings", [{"method": "sac"}, {"method": "sorb"}, {"preset": "paper"} | PAPER])
def test_the_other_methods_learn(settings, tmp_path):
    rounds = []
    results = subgoal.train("walker", out=tmp_path, on_metrics=rounds.append, **{"preset": "smoke"} | TINY | settings)
    losses = [row["critic_loss"] for row in rounds if "critic_loss" in row]
    assert np.mean(losses[-3:]) < losses[0] / 2
    assert (results["env_steps"], results["outcomes"]) == (1200, {"timeout": 50})
