"""The presets, as changes to `Config`. Each family and each method lays its own over them."""

from subgoal.config.changes import Changes

PRESETS: dict[str, Changes] = {
    "default": {},
    "paper": {
        "steps": 1_800_000,
        "round_steps": 750,
        "final_rate": 1.0,
        "maze": {"rays": 0},
        "subtask": {"arrival": 1.0, "replan": False},
        "agent": {
            "view": "absolute",
            "width": 256,
            "learning_rate": 3e-4,
            "updates_per_step": 1.0,
            "actor_every": 1,
            "discount": 0.99,
            "target_rate": 0.005,
            "average_rate": 1.0,
            "hindsight": 0.0,
            "precision": 1.0,
            "widest": 1e6,
            "step_reward": 0.0,
            "contact_reward": 0.0,
            "task_reward": 1.0,
            "clip_values": False,
            "value_scale": 1.0,
            "temperature": 0.001,
            "entropy": -1.0,
        },
        "cost": {"kind": "steps"},
        "planner": {"kind": "gaussian"},
        "curriculum": {"kind": "bottom-up"},
    },
    "smoke": {
        "steps": 1600,
        "round_steps": 400,
        "evaluations": 2,
        "offline": {"updates": 200},
        "things": {"rule_updates": 50},
        "maze": {"train_tasks": 16, "test_tasks": 4},
        "agent": {"width": 32, "batch": 32},
        "cost": {"width": 16, "batch": 32, "updates": 20},
        "planner": {"width": 32, "batch": 8, "updates": 20, "hubs": 16},
        "curriculum": {"robots": 8, "update_every": 2, "imitation": 0.0},
    },
}
PAPER_ON_LEGS: Changes = {
    "steps": 3_000_000,
    "round_steps": 1000,
    "subtask": {"persist": True},
    "agent": {"learning_rate": 5e-4, "batch": 256, "temperature": 1.0},
}
"""What the paper's settings for the Ant and the walker share."""
