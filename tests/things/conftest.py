import gymnasium
import numpy as np
import pytest
import tabletop

import subgoal

QUICK = {"offline": {"updates": 2000}, "agent": {"width": 64}, "things": {"rule_updates": 1500}, "progress": False}


@pytest.fixture(scope="session")
def logs_of(shared):
    def made(table, episodes=40):
        def write(folder):
            folder.mkdir()
            np.savez(folder / "logs.npz", **tabletop.play(gymnasium.make(f"{table}-v0"), episodes))

        return shared(f"{table}-{episodes}", write) / "logs.npz"

    return made


@pytest.fixture(scope="session")
def hanoi(shared, logs_of):
    """A run that has really learned the towers."""
    return shared(
        "hanoi", lambda out: subgoal.train("Hanoi-v0", data=logs_of("Hanoi"), out=out, gym={"test_tasks": 20}, **QUICK)
    )


@pytest.fixture(scope="session")
def gate(shared, logs_of):
    """From logs alone."""
    return shared(
        "gate", lambda out: subgoal.train(data=logs_of("Gate", 100), out=out, **QUICK | {"offline": {"updates": 4000}})
    )
