"""The walker's family and defaults. A step of its space is half a unit, and takes about five of the simulator's."""

from subgoal.config.changes import Changes
from subgoal.config.presets import PAPER_ON_LEGS
from subgoal.envs.family import Family
from subgoal.envs.walker.environment import WalkerEnvironment

WALKING: Changes = {
    "subtask": {"patience": 100, "passing": 1.0, "persist": True},
    "agent": {  # the walker's own reward, with a milder fall
        "horizon": 1.0,
        "learning_rate": 2e-3,
        "discount": 0.99,
        "lookahead": 4,
        "hindsight": 0.0,
        "step_reward": 0.0,
        "contact_reward": -12.0,
        "own_reward": 0.3,
        "progress_reward": 13 / 30,
        "stop_at_waypoint": False,
        "clip_values": False,
        "temperature": 0.1,
    },
    "cost": {"haste": 0.7},
    "planner": {"reach": 26.0, "leaf_cost": 16.0, "spacing": 2.0, "width": 64, "updates": 200, "hubs": 48},
    "curriculum": {"kind": "graded"},
}
PAPER: Changes = {
    "walker": {"tracks": 20},
    "subtask": {"patience": 2000},
    "agent": {"task_reward": 200.0, "own_reward": 0.0},
    "curriculum": {"robots": 20},
}
SMALL: Changes = {"walker": {"test_tracks": 1, "step_limit": 60}, "curriculum": {"robots": 4, "update_every": 2}}
WALKER = Family(
    create=lambda config, source, report: WalkerEnvironment(config),
    open=lambda config, records, source: WalkerEnvironment(config),
    presets={
        "default": [WALKING, {"steps": 3_000_000, "final_rate": 0.05}],
        "paper": [PAPER_ON_LEGS, PAPER],
        "smoke": [WALKING, SMALL],
    },
    settings=("walker",),
    mapped=True,
    task_settings=("walker.body", "walker.test_tracks", "walker.step_limit"),
    baselines={
        "sac": {"baseline": {"robots": 32}, "agent": {"learning_rate": 1e-3, "value_limit": 80.0}},  # or it diverges
        "sorb": {"baseline": {"robots": 32, "shaped": True, "bins": 12, "cutoff": 9.0}, "agent": {"horizon": 13.0}},
    },
)
