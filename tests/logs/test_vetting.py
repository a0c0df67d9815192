"""Logs are put in order where that can be done, and otherwise refused with the cause."""

import numpy as np
import pytest
import toys
from log_files import as_table, episodes_of, wandered, write_table

import subgoal
from subgoal.envs.gym.logged import transitions
from subgoal.logs.episodes import with_goal_columns
from subgoal.logs.motion import jumps, moves_of
from subgoal.logs.read import read_logs
from subgoal.logs.thinning import thinned
from subgoal.logs.vetting import vetted
from subgoal.runs.run import Run

EPISODES = wandered(episodes=20, steps=100)
TABLE = {name: np.nan_to_num(column) for name, column in as_table(EPISODES).items()}
STEPS = np.tile(np.arange(101), 20)
LOGS = read_logs(EPISODES).logs
ROWS = np.arange(len(STEPS))
ORDERS = {
    "newest first": ROWS[::-1],
    "by time": np.argsort(STEPS, kind="stable"),
    "shuffled": np.lexsort((np.random.default_rng(0).random(len(ROWS)), TABLE["episode"])),
}
GOAL = {"goal_columns": (0, 1), "tolerance": 0.4}


def written(folder, order=ROWS, **more):
    return write_table({name: column[order] for name, column in (TABLE | more).items()}, folder)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("clock", [{"step": STEPS}, {"time": np.datetime64("2027-01-02T23:59:30") + STEPS}])
def test_a_column_of_steps_or_times_gives_the_order(order, clock, tmp_path):
    assert read_logs(written(tmp_path, ORDERS[order], **clock)).logs.mark == LOGS.mark


@pytest.mark.parametrize(
    ("order", "more", "cause"),
    [
        (ORDERS["newest first"], {}, "the rows are newest first"),
        (ORDERS["shuffled"], {}, "the rows are shuffled"),
        (np.lexsort((STEPS, TABLE["episode"] // 2)), {"episode": TABLE["episode"] // 2}, "several robots in turn"),
        (ROWS, {"episode": TABLE["episode"] // 2, "step": STEPS}, "line 2 and line 103 have the same episode and"),
        (ROWS, {"episode": TABLE["episode"] // 2, "time": STEPS}, "line 2 and line 103 have the same episode and"),
        (
            ROWS,
            {name: TABLE[name] * np.where(ROWS >= 1717, 100, 1) for name in ("obs_0", "obs_1")},
            "1719 .* 100 times",
        ),
        (ROWS, {name: TABLE[name] * np.where(ROWS < 1717, 3.281, 1) for name in ("obs_0", "obs_1")}, "3.281 times"),
        (ROWS, {"obs_1": (TABLE["obs_1"] + 5e6) * (ROWS != 7)}, "line 9: .* a fault of the sensor"),
    ],
)
def test_rows_that_cannot_be_what_they_seem_are_refused(order, more, cause, tmp_path):
    with pytest.raises(subgoal.InputError, match=cause):
        subgoal.train(data=written(tmp_path, order, **more), out=tmp_path / "run", **GOAL)


def test_two_robots_are_told_apart_by_naming_both_columns(tmp_path):
    pairs = {"episode": TABLE["episode"] // 2, "robot": TABLE["episode"] % 2, "step": STEPS}
    path = written(tmp_path, np.lexsort((STEPS, pairs["episode"])), **pairs)
    assert subgoal.check(data=path, columns={"episode": ["episode", "robot"]}).facts["episodes"] == 20


def test_a_slow_driver_is_in_no_other_unit():
    slow = [{name: values / 10 for name, values in episode.items()} for episode in EPISODES[:5]]
    assert subgoal.check(data=slow + EPISODES[5:], goal_columns=(0, 1)).ok


def test_actions_that_stand_a_row_late_are_moved_if_the_order_is_known(tmp_path):
    late = {name: np.roll(TABLE[name], 1) for name in ("action_0", "action_1")}
    logs = vetted(read_logs(written(tmp_path, step=STEPS, **late))).logs
    assert np.diff(logs.observations, axis=0)[:99] == pytest.approx(np.diff(LOGS.observations, axis=0)[:99])
    assert logs.actions[:99] == pytest.approx(LOGS.actions[:99])


def test_an_episode_is_cut_where_rows_are_missing(tmp_path):
    source = read_logs(written(tmp_path, np.delete(ROWS, slice(20, 40)), step=STEPS))
    assert (source.logs.episodes, "first after line 21" in source.warnings[0]) == (21, True)


@pytest.mark.parametrize(("turn", "low"), [(2 * np.pi, -np.pi), (2 * np.pi, 0), (360, 0), (360, -180)])
def test_a_heading_that_wraps_is_no_reset(turn, low, tmp_path):
    heading = (np.arange(400) * turn / 70) % turn + low
    data = [{"observations": heading[:, None], "actions": np.random.default_rng(0).uniform(0.9, 1, (399, 1))}]
    settings = {"data": data, "goal_columns": (0,), "tolerance": turn / 30}
    assert subgoal.check(**settings).facts["jumps"] == 0
    if low == 0:
        subgoal.train(out=tmp_path, preset="smoke", progress=False, **settings)
        plan = subgoal.load(tmp_path).plan([0.9 * turn], [0.1 * turn])
        assert (plan.status, plan.cost) == ("ok", pytest.approx(14, abs=5))


def test_a_robot_that_mostly_waits_does_not_jump_when_it_drives():
    x = np.concatenate([np.zeros(950), np.arange(50) * 0.1, np.zeros(20)]) + np.random.default_rng(0).normal(
        0, 1e-3, 1020
    )
    assert np.flatnonzero(jumps(moves_of(x[:, None], np.arange(1020) == 1019))).tolist() == [999]


def test_thinning_keeps_the_only_trip_between_two_halls():
    trip = {"observations": np.linspace([5, 5], [105, 5], 701), "actions": np.ones((700, 2))}
    far = [episode | {"observations": episode["observations"] + [100, 0]} for episode in EPISODES]
    logs = with_goal_columns(read_logs([*EPISODES * 20, trip, *far * 20]), (0, 1)).logs
    kept = thinned(logs, 10_000)
    between = (kept.achieved[:, 0] > 10) & (kept.achieved[:, 0] < 100)
    assert (9000 < kept.steps <= 10_000, between.sum(), kept.last[between].sum()) == (True, 629, 0)


FIELD = episodes_of(count=20)


def changed(observations=lambda values: values, actions=lambda values: values):
    return [{"observations": observations(each["observations"]), "actions": actions(each["actions"])} for each in FIELD]


class Unbounded(toys.Field):
    def __init__(self):
        super().__init__()
        for space in self.observation_space.values():
            space.low[:], space.high[:] = -np.inf, np.inf


@pytest.mark.parametrize(
    ("task", "settings", "cause"),
    [
        (toys.Field, {"data": changed(lambda seen: 10 * seen)}, "of the observation is .* environment's bounds"),
        (Unbounded, {"data": changed(lambda seen: seen + 5000)}, "in the environment's frame and units"),
        (Unbounded, {"data": changed(lambda seen: seen * 100)}, "answers to the actions in another way"),
        (toys.Field, {"data": changed(lambda seen: seen[::-1], lambda done: done[::-1])}, "run forwards in time"),
        (toys.Field, {"data": FIELD, "goal_columns": (1, 0)}, "are not its achieved_goal"),
    ],
)
def test_logs_that_the_environment_cannot_have_made_fail_the_check(task, settings, cause):
    with pytest.raises(subgoal.InputError, match=cause):
        raise subgoal.InputError(*subgoal.check(task, **settings).errors)


def test_a_stored_run_of_logs_knows_of_no_failure(request):
    run = Run.open(request.path.parents[1] / "stored/format-2/logs-alone")
    assert not transitions(run.folder.logs(), run.environment.adapter, False).failed.any()
