"""Logs as other tools write them."""

import json
import warnings

import h5py
import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from gymnasium import spaces
from log_files import as_table, episodes_of, write_minari, write_table

import subgoal
from subgoal import InputError
from subgoal.cli import main
from subgoal.config.tasks import ColumnSettings
from subgoal.logs.read import read_logs

EPISODES = episodes_of(count=12, steps=20)
LOGS = read_logs(EPISODES).logs
HEADER = "episode,obs_0,action_0,note\n"


def same(source):
    return all(np.array_equal(one, other) for one, other in zip(source.logs, LOGS, strict=True))


def read_text(text, folder, **columns):
    (folder / "logs.csv").write_text(text)
    return read_logs(folder / "logs.csv", ColumnSettings(**columns)).logs


def flat(**more):
    return {"observations": LOGS.observations, "actions": LOGS.actions} | more


def write_hdf5(arrays, folder):
    with h5py.File(folder / "logs.hdf5", "w") as file:
        file.update(arrays)
    return folder / "logs.hdf5"


def test_columns_may_have_their_own_names_and_the_goal_may_go_by_them(tmp_path, capsys):
    path = write_table(dict(zip(["Run", "X pos", "y", "vx", "vy"], as_table(EPISODES).values(), strict=True)), tmp_path)
    with pytest.raises(InputError, match=r"--columns\.episode"):
        read_logs(path)
    assert same(read_logs(path, ColumnSettings(("run",), None, ("X pos", "y"), ("vx", "vy"))))
    flags = ["--data", str(path), "--columns.episode", "Run", "--columns.observation", "y", "X pos"]
    flags += ["--columns.action", "vx", "vy", "--goal-columns", "X pos", "y", "--tolerance", "0.3"]
    assert main(["train", *flags, "--preset", "smoke", "--out", str(tmp_path / "run")]) == 0
    assert json.loads((tmp_path / "run/resolved.json").read_text())["decided"]["goal_columns"] == [1, 0]
    start, goal = EPISODES[0]["observations"][[0, -1]]
    assert subgoal.load(tmp_path / "run").plan(start, goal).status == "ok"
    assert main(["check", *flags, "--goal-columns", "z"]) == 2
    assert "names 'z', and the logs' observations are y, x_pos" in capsys.readouterr().err


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
def test_numpy_writes_its_header_behind_a_hash(delimiter, tmp_path):
    table = as_table(EPISODES)
    np.savetxt(
        tmp_path / "logs.txt", np.column_stack([*table.values()]), header=delimiter.join(table), delimiter=delimiter
    )
    assert same(read_logs(tmp_path / "logs.txt"))


def test_cells_may_hold_words_and_lists(tmp_path):
    logs = read_text('episode,obs,action_0\n0,"[1.5, True]",False\n0,[2 FALSE],NA\n', tmp_path)
    assert (logs.observations.tolist(), logs.actions.tolist()) == ([[1.5, 1], [2, 0]], [[0], [0]])


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (('"1,234"', "7.5"), [1234, 7.5]),
        (('"1,234"', '"7,5"'), [1.234, 7.5]),
        (("1.234", '"7,5"'), [1234, 7.5]),
        (('"1,234"', '"1,234,567.5"'), [1234, 1234567.5]),
        (('"1 234,5"', "1"), [1234.5, 1]),
        (("1.234", "7"), [1.234, 7]),
    ],
)
def test_the_other_numbers_say_what_a_mark_means(cells, values, tmp_path):
    logs = read_text(HEADER + "".join(f"0,{cell},1,\n" for cell in cells), tmp_path)
    assert logs.observations[:, 0].tolist() == pytest.approx(values)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ('0,"1,234",1,\n0,7,1,\n', "line 2: obs_0 is '1,234', in which the comma could mark thousands or decimals"),
        ('0,1,1,\n0,2,1,"hit the door\n0,3,1,\n', "line 3: a quote opens and does not close"),
        ('0,1,1,\n0,2,1,"hit\n0,3,1,\n0,4,1,door"\n0,5,1,\n', "line 3: a quote opens and does not close"),
        ("0,(1.5),1,\n0,2,1,\n", "line 2: obs_0 is .*, which is not a number"),
        ('0,1,1,\n0,2,1,"hit', "line 3: a quote opens and does not close"),
    ],
)
def test_what_could_be_misread_is_refused(rows, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read_text(HEADER + rows, tmp_path)


def test_a_note_may_run_over_lines(tmp_path):
    assert read_text(HEADER + '0,1,1,"hit\nthe door, hard"\n0,2,1,\n', tmp_path).steps == 1


@pytest.mark.parametrize("files", [1, 12], ids=["version 3", "version 2.1"])
def test_lerobot_has_columns_of_lists(files, tmp_path):
    episode = as_table(EPISODES)["episode"]
    table = {"observation.state": list(LOGS.observations), "action": list(LOGS.actions), "episode_index": episode}
    table |= {"frame_index": np.tile(np.arange(21), 12), "observation.images.top": [{"path": "a"}] * len(episode)}
    (tmp_path / "data/chunk-000").mkdir(parents=True)
    for number, rows in enumerate(np.split(np.arange(len(episode)), files)):
        pyarrow.parquet.write_table(pyarrow.table(table).take(rows), tmp_path / f"data/chunk-000/{number:06}.parquet")
    (tmp_path / "meta").mkdir()
    features = {"observation.state": {"names": {"motors": ["x", "y"]}}, "action": {"names": None}}
    (tmp_path / "meta/info.json").write_text(json.dumps({"features": features}))
    assert same(read_logs(tmp_path))
    assert subgoal.check(data=tmp_path, goal_columns=["x", "y"]).facts["coverage"] > 0
    assert read_logs(tmp_path / "data/chunk-000/000000.parquet").logs.episodes == 12 // files


def test_robomimic_has_a_group_for_each_episode(tmp_path):
    arrays = {}
    for number, episode in enumerate(EPISODES):
        x, y = episode["observations"].T
        demo = {
            "actions": episode["actions"],
            "obs/x": x[:-1],
            "obs/y": y[:-1],
            "next_obs/x": x[1:],
            "next_obs/y": y[1:],
        }
        demo |= {"dones": np.arange(20) > 16, "obs/camera": np.zeros((20, 4, 4, 3), np.uint8)}
        arrays |= {f"data/demo_{number}/{key}": values for key, values in demo.items()}
    source = read_logs(write_hdf5(arrays, tmp_path))
    assert (same(source), source.ignored) == (True, ["camera"])
    assert read_logs(tmp_path / "logs.hdf5", ColumnSettings(observation=("y",))).names == ["y"]


def test_d4rl_ends_an_episode_by_its_timeouts_and_not_near_the_goal(tmp_path):
    near = np.tile(np.arange(21) % 7 > 4, 12)
    assert same(read_logs(write_hdf5(flat(terminals=near, timeouts=LOGS.last, rewards=1.0 * near), tmp_path)))


def test_a_terminal_of_d4rl_that_a_reset_follows_is_a_fall(tmp_path):
    fell = LOGS.last & (np.cumsum(LOGS.last) % 3 == 1)
    logs = read_logs(write_hdf5(flat(terminals=fell, timeouts=LOGS.last & ~fell), tmp_path)).logs
    assert (logs.last.tolist(), logs.failed.tolist()) == (LOGS.last.tolist(), fell.tolist())


def test_both_of_the_forms_that_ogbench_loads(tmp_path):
    closing = LOGS.last | np.roll(LOGS.last, -1)
    np.savez(tmp_path / "compact.npz", **flat(terminals=closing, valids=~LOGS.last))
    steps = {key: values[~LOGS.last] for key, values in flat(terminals=closing).items()}
    np.savez(tmp_path / "regular.npz", **steps, next_observations=LOGS.observations[~np.roll(LOGS.last, 1)])
    assert same(read_logs(tmp_path / "compact.npz"))
    assert same(read_logs(tmp_path / "regular.npz"))


@pytest.mark.parametrize(
    ("ending", "failures"),
    [
        ({"rewards": [0.0] * 20}, 4),
        ({"rewards": [-1.0] * 19 + [0]}, 0),
        ({"rewards": [-1.0] * 19 + [-50]}, 4),
        ({"rewards": [0.0] * 20, "infos": {"success": np.arange(21) == 20}}, 0),
    ],
)
def test_a_termination_is_a_failure_unless_it_is_a_success(ending, failures):
    usual = {"rewards": [ending["rewards"][0]] * 20, "terminations": [False] * 20}
    ends = [ending | {"terminations": np.arange(20) == 19}] * 4 + [usual] * 8
    episodes = [episode | end for episode, end in zip(EPISODES, ends, strict=True)]
    assert subgoal.check(data=episodes).facts["failures"] == failures
    assert subgoal.check(data=episodes, offline={"failures": False}).facts["failures"] == 0


def test_episodes_that_all_terminate_alike_only_end():
    assert not read_logs([episode | {"terminations": np.arange(20) == 19} for episode in EPISODES]).logs.failed.any()


def test_minari_may_have_dicts_and_tuples(tmp_path):
    number = spaces.Box(-9, 9, (1,))
    space = spaces.Dict(a=spaces.Tuple([number, number]), mission=spaces.Text(9))
    episodes = [
        each | {"observations": {"a": tuple(each["observations"].T[:, :, None]), "mission": ["go"] * 21}}
        for each in EPISODES
    ]
    with warnings.catch_warnings(action="ignore"):
        source = read_logs(write_minari(episodes, tmp_path, observation_space=space))
    assert (same(source), source.names, source.ignored) == (True, ["a.part_0", "a.part_1"], ["mission"])


def test_the_name_of_a_data_set_gets_a_hint():
    with pytest.raises(InputError, match="nothing is downloaded"):
        read_logs("pointmaze-medium-navigate-v0")
    with pytest.raises(InputError, match="train pointmaze-medium-v0 with its file as --data"):
        subgoal.train("pointmaze-medium-navigate-v0")


def test_a_columns_name_sends_nothing_to_the_terminal(tmp_path, capsys):
    for header in ("episode,obs_0,action_0,\x1b[2J\x07", "episode,obs_0,\x1b[2J,\x07"):
        (tmp_path / "logs.csv").write_text(f"{header}\n0,1,1,1\n0,2,1,1\n")
        main(["check", "--data", str(tmp_path / "logs.csv")])
        said = "".join(capsys.readouterr())
        assert (r"\x1b[2j" in said, "\x1b" in said, "\x07" in said) == (True, False, False)
