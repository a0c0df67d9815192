import numpy as np
import pytest

from subgoal import InputError
from subgoal.envs.maze.task_files import read_tasks
from subgoal.envs.maze.tasks import TaskSource

HEADER = "start_x,start_y,goal_x,goal_y\n"


@pytest.fixture
def read(tmp_path, maze_of):
    def read(text, task="maze-point"):
        (tmp_path / "tasks").write_bytes(text.encode())
        return read_tasks(tmp_path / "tasks", TaskSource(maze_of(task), 0))

    return read


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "6.5,0.5,0.5,4.5\n",
        "\ufeffstart_x,start_y,goal_x,goal_y\r\n6.5,0.5,0.5,4.5",
        "sep=;\nstart_x;start_y;goal_x;goal_y\n6,5;0,5;0,5;4,5\n;;;\n",
        'My tasks,,,\n\n"Goal X", "Goal Y",name,Start X,start-y\n0.5, 4.5,"a, b",6.5,5e-1\n',
        "start_x\tstart_y\tgoal_x\tgoal_y\n6.5\t0.5\t0.5\t4.5\n",
        "version 1\n3\tmaps/old folder/hook.map\t7\t5\t6\t0\t0\t4\t10.0\n",
        "version 1.0\r\n3 hook.map 7 5 6 0 0 4 10\r\n\r\n",
    ],
)
def test_a_task_reads_the_same_however_it_was_saved(read, text):
    assert np.array(read(text)).tolist() == [[[6.5, 0.5]], [[0.5, 4.5]]]


def test_angles_are_read_and_a_bare_start_is_given_a_free_heading(read):
    start, goal = read("start_x,start_y,goal_x,goal_y,goal_heading\n3,0.5,3,2.5,6.2832\n", "maze-rigid")
    assert abs(np.sin(start[0, 2])) < 0.3
    assert goal[0] == pytest.approx([3, 2.5, 0], abs=1e-3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "expected a MovingAI scenario"),
        (HEADER, "holds no task"),
        ("start_x,start_y,goal_x\n1,2,3\n", "column goal_y once, not 0"),
        (
            HEADER + "0.5,0.5,1.5,0.5\n\n0.5,1.5,1.5,0.5\n",
            r"line 4: the start \(0.5, 1.5\) is inside a wall; with x and y",
        ),
        (HEADER + "0.5,0.5,9,0.5\n", "line 2: the goal .* is off the 7×5 map"),
        (HEADER + "0.5,0.5,5.5,4.5\n", "line 2: no route"),
        (HEADER + "0.5,0.5,one,0.5\n", "line 2: goal_x is 'one'"),
        (HEADER + "0.5,0.5,nan,0.5\n", "line 2: the goal must be finite"),
        (HEADER + "0.5,0.5,1.5\n", "line 2: goal_y is ''"),
        (HEADER + "0,5,0,5,1,5,0,5\n", "line 2: 8 values"),
        ("version 1\n0 a.map 5 7 0 0 1 0 1\n", "line 2: the task is for a 5×7 map, but the run's is 7×5"),
        ("version 1\n0 a.map 7 5 0 0\n", "line 2: expected bucket"),
    ],
)
def test_a_bad_task_is_refused_with_its_line(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize("task", ["maze-point", "maze-rigid"])
def test_a_bad_last_row_is_found_without_fitting_those_before_it(read, monkeypatch, task):
    fitted, fit = [], TaskSource.fitted
    monkeypatch.setattr(TaskSource, "fitted", lambda *given: fitted.append(given) or fit(*given))
    with pytest.raises(InputError, match=r"line 502: the start .* is inside a wall"):
        read(HEADER + "2.5,0.5,3.5,2.5\n" * 500 + "0.5,1.5,1.5,0.5\n", task)
    assert len(fitted) == 1
