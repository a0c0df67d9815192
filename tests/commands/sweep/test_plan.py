from pathlib import Path

import pytest

from subgoal import InputError
from subgoal.commands.sweep.plan import read_sweep


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "sweep.toml").write_bytes(text.encode())
        return read_sweep(tmp_path / "sweep.toml")

    return read


def test_groups_multiply_out_over_what_they_share(read, tmp_path):
    jobs = read("""\ufefftasks = ["maze-point", "maze-rigid"]\r
seeds = [3, 4]
settings = { maze_seed = "seed", agent.width = 8, map = "maps/a.txt" }
[[group]]
methods = ["copilot", "her"]
[[group]]
name = "../mine"
seeds = [3]
settings = { "agent.batch" = 7, planner = "my:Planner", "planner.options" = { k = 1 } }
grid = { cost = ["distance", "my:Cost"] }
""")
    assert len({job.name for job in jobs}) == 12
    assert all(job.config.maze_seed == job.config.seed and job.config.agent.width == 8 for job in jobs)
    name, last = jobs[-1]
    assert (last.name, last.agent.batch, last.planner.options) == ("../mine, cost=my:Cost", 7, '{"k": 1}')
    assert (Path(name).name, last.map) == (name, str(tmp_path / "maps/a.txt"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tasks = [", "is not TOML"),
        ("", "tasks: field required"),
        ('tasks = ["maze-point"]\nsteps = 5', r"unknown key steps; .* \[settings\]"),
        ('tasks = ["maze-point"]\nseeds = 3', "seeds: input should be a valid list"),
        ('tasks = ["maze-point"]\nmethods = ["dqn"]', "unknown method"),
        ('tasks = ["maze-point"]\n[settings]\nagent.wdth = 3', "unknown setting agent.wdth"),
        ('tasks = ["maze-point"]\n[grid]\nseed = [1]', "seed is not a setting here"),
        ('tasks = ["maze-point"]\n[group]', r"\[\[group\]\]"),
        (f'tasks = ["maze-point"]\nseeds = {[*range(200)]}\ngrid.steps = {[*range(1, 200)]}', "the limit is 10,000"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_run(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[3].glob("benchmarks/*.toml")), ids=lambda path: path.name
)
def test_the_benchmarks_are_sound(path):
    assert len(read_sweep(path)) > 1


def test_no_arguments_value_gets_into_a_name(read):
    jobs = read('tasks = ["Field-v0"]\ngrid.env_kwargs = [{ key = "hunter2" }, { key = "hunter3" }]')
    assert [job.config.name for job in jobs] == ["copilot, env_kwargs=#1", "copilot, env_kwargs=#2"]
    assert not any("hunter" in job.name for job in jobs)
