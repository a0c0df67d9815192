"""Every format gives the same logs, and a fault is named with its row."""

import json

import numpy as np
import pytest
from log_files import WRITERS, episodes_of, write_csv, write_minari, write_npz

from subgoal import InputError
from subgoal.cli import main
from subgoal.logs import episodes
from subgoal.logs.read import read_logs

EPISODES = episodes_of(count=3, steps=4)
HEADER = "episode,obs_0,action_0\n"


def same(one, other):
    return all(np.array_equal(a, b) for a, b in zip(one.logs, other.logs, strict=True))


@pytest.mark.parametrize("write", WRITERS)
def test_a_file_gives_the_logs_that_the_list_does(write, tmp_path):
    source = read_logs(write(EPISODES, tmp_path))
    assert same(source, read_logs(EPISODES))
    assert (source.logs.episodes, source.logs.steps) == (3, 12)
    assert np.array_equal(source.logs.actions[5:9], EPISODES[1]["actions"])


@pytest.mark.parametrize(
    "text",
    [
        "episode,obs_0,action_0\na,1.5,-1\na,2,\n",
        "\ufeffRobot 7\r\n\r\nEpisode;Time;Action 0;Obs 0\r\na;12:00;-1;1,5\r\n;;;\r\na;12:01;;2\r\n",
        "episode\tobs0\taction0\n 7\t1.5e0\t−1\n7 \t2\n",
    ],
)
def test_a_table_is_read_as_people_save_it(text, tmp_path):
    (tmp_path / "logs.csv").write_bytes(text.encode())
    logs = read_logs(tmp_path / "logs.csv").logs
    assert (logs.observations.tolist(), logs.actions.tolist()) == ([[1.5], [2]], [[-1], [0]])


def test_columns_go_by_their_numbers_and_not_by_their_order(tmp_path):
    names = [f"obs_{number}" for number in range(11)]
    rows = [["episode", *sorted(names), "action_0"], *[["0", *(name[4:] for name in sorted(names)), "0"]] * 2]
    (tmp_path / "logs.csv").write_text("\n".join(map(",".join, rows)))
    assert read_logs(tmp_path / "logs.csv").logs.observations[0].tolist() == list(range(11))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "0,1,1\n0,nan,1\n0,1,\n", "line 3: number 0 of the observation is missing or NaN"),
        (HEADER + "0,1,\n0,1,1\n", "line 2: number 0 of the action is missing"),
        (HEADER + "0,1e99,1\n0,1,1\n", "line 2: number 0 of the observation is infinite"),
        (HEADER + "0,1,1\n0,left,1\n", "line 3: obs_0 is 'left', which is not a number"),
        (HEADER + "0,1,1\n0,1,1,1\n", "line 3: 4 values"),
        (HEADER + "0,1,1\n,1,1\n", "line 3: it names no episode"),
        (HEADER + "0,1,1\n1,1,1\n0,1,1\n", "line 4: its episode had ended before"),
        (HEADER, "it holds no step"),
        ("obs_0,action_0\n1,1\n", "no header with a column named episode"),
        ("episode,obs_0,obs_2,action_0\n", "the column obs_1 once, not 0 times"),
    ],
)
def test_a_fault_in_a_table_is_named_with_its_line(text, cause, tmp_path):
    (tmp_path / "logs.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_logs(tmp_path / "logs.csv")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"terminals": np.zeros(15)}, "the episode from row 0 on has no end"),
        ({"terminals": np.arange(15) == 4}, "the episode from row 5 on has no end"),
        ({"terminals": np.arange(15)}, "row 2: terminals must be"),
        ({"actions": np.zeros((14, 2))}, "differ in length from row 14 on"),
        ({"actions": np.array([None] * 15)}, "its actions are pickled"),
        ({"observations": np.where(np.arange(15) == 7, np.nan, 1)}, "row 7: number 0 of the observation"),
        ({"observations": np.zeros((15, 8, 8, 3), np.uint8)}, "images are not supported"),
    ],
)
def test_a_fault_in_an_archive_is_named_with_its_row(change, cause, tmp_path):
    np.savez(tmp_path / "bad.npz", **dict(np.load(write_npz(EPISODES, tmp_path))) | change)
    with pytest.raises(InputError, match=cause):
        read_logs(tmp_path / "bad.npz")


@pytest.mark.parametrize(
    ("episode", "cause"),
    [
        ({"observations": [[0, 0]] * 2, "actions": [[0, 0]] * 2}, "episode 3: it has 2 observations and 2 actions"),
        ({"observations": [[0]] * 2, "actions": [[0, 0]]}, "episode 3: its rows have other lengths"),
        ({"observations": [[0, 0], [0]], "actions": [[0, 0]]}, "episode 3: the rows of observations differ"),
        ({"observations": [[0, 0], [0, np.nan]], "actions": [[0, 0]]}, "episode 3, step 1: number 1 of the obs"),
    ],
)
def test_a_fault_in_a_list_is_named_with_its_episode(episode, cause):
    with pytest.raises(InputError, match=cause):
        read_logs([*EPISODES, episode])


@pytest.mark.parametrize("write", WRITERS)
def test_logs_past_the_limit_are_refused_and_so_are_damaged_ones(write, tmp_path, monkeypatch):
    path = write(EPISODES, tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(episodes, "MOST_NUMBERS", 40)
        with pytest.raises(InputError, match="over 40 numbers"):
            read_logs(path)
    file = path if path.is_file() else path / "data/main_data.hdf5"
    file.write_bytes(b"\xff" * 100)
    with pytest.raises(InputError, match=path.name):
        read_logs(path)


def test_a_minari_data_set_cannot_make_us_run_its_code(tmp_path):
    metadata = write_minari(EPISODES, tmp_path) / "data/metadata.json"
    metadata.write_text(metadata.read_text().replace('"observation_space"', '"other"'))
    with pytest.raises(InputError, match="does not state its spaces"):
        read_logs(metadata.parent)


def test_check_says_what_was_read(tmp_path, capsys):
    assert main(["check", "--data", str(write_csv(EPISODES, tmp_path)), "--goal-columns", "0", "1", "--json"]) == 0
    said = json.loads(capsys.readouterr().out)
    assert (said["episodes"], said["steps"], said["columns"]) == (3, 12, {"observation": 2, "action": 2})
    assert 0 < said["coverage"] < 0.1
