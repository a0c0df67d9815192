"""The presets, which are plain values, for each kind of task and method."""

from dataclasses import replace
from typing import Any, cast

from subgoal.catalogue import METHODS
from subgoal.config import (
    ANT_MAZE,
    DRIVE,
    MAZE_STEPS,
    WALKER,
    AgentSettings,
    BottomUpSettings,
    Config,
    GaussianPlannerSettings,
    GradedSettings,
    GymSettings,
    LandmarkPlannerSettings,
    MasterySettings,
    MazeSettings,
    MethodName,
    OutcomeCostSettings,
    RoamingSettings,
    StepCostSettings,
    SubtaskSettings,
    WalkerSettings,
)
from subgoal.errors import InputError

PRESETS: dict[str, Config] = {
    "default": Config(),
    "paper": Config(
        preset="paper",
        steps=1_800_000,
        round_steps=750,
        final_rate=1.0,
        maze=MazeSettings(rays=0),
        subtask=SubtaskSettings(arrival=1.0, replan=False),
        agent=AgentSettings(
            view="absolute",
            width=256,
            learning_rate=3e-4,
            updates_per_step=1.0,
            actor_every=1,
            discount=0.99,
            target_rate=0.005,
            average_rate=1.0,
            hindsight=0.0,
            precision=1.0,
            widest=1e6,
            step_reward=0.0,
            contact_reward=0.0,
            task_reward=1.0,
            clip_values=False,
            value_scale=1.0,
            temperature=0.001,
            entropy=-1.0,
        ),
        cost=StepCostSettings(),
        planner=GaussianPlannerSettings(),
        curriculum=BottomUpSettings(),
    ),
    "smoke": Config(
        preset="smoke",
        steps=1600,
        round_steps=400,
        evaluations=2,
        maze=MazeSettings(train_tasks=16, test_tasks=4),
        agent=AgentSettings(width=32, batch=32),
        cost=OutcomeCostSettings(width=16, batch=32, updates=20),
        planner=LandmarkPlannerSettings(width=32, batch=8, updates=20, hubs=16),
        curriculum=MasterySettings(robots=8, lesson_every=2),
    ),
}


def _for_gymnasium(preset: Config) -> Config:
    """Our parts, for a robot that has momentum, no range readings and no map."""
    assert isinstance(preset.planner, LandmarkPlannerSettings)
    assert isinstance(preset.cost, OutcomeCostSettings)
    agent = replace(
        preset.agent,
        view="located",
        horizon=13.0,
        learning_rate=2e-3,
        discount=0.98,
        hindsight=0.6,
        contact_reward=-50.0,
        progress_reward=0.3,
        effort_cost=0.3,
        clip_values=False,
    )
    return replace(
        preset,
        subtask=SubtaskSettings(patience=20, passing=3.0, persist=True),
        agent=agent,
        cost=replace(preset.cost, haste=0.7),
        planner=replace(preset.planner, spacing=3.0, links=3, surcharge=100.0, updates=preset.planner.updates // 2),
        curriculum=RoamingSettings(),
    )


GYM_PRESETS: dict[str, Config] = {
    "default": replace(_for_gymnasium(PRESETS["default"]), steps=200_000),
    "paper": replace(
        PRESETS["paper"],
        steps=3_000_000,
        round_steps=1000,
        gym=GymSettings(object_goal=False, action_share=1.0, patience=200),
        subtask=SubtaskSettings(arrival=1.0, replan=False, persist=True),
        agent=replace(PRESETS["paper"].agent, learning_rate=5e-4, batch=256, task_reward=1000.0, temperature=1.0),
        curriculum=BottomUpSettings(robots=50),
    ),
    "smoke": replace(
        _for_gymnasium(PRESETS["smoke"]), gym=GymSettings(test_tasks=2), curriculum=RoamingSettings(robots=2)
    ),
}


def _for_walking(preset: Config) -> Config:
    """The walker's own reward, with a milder fall. A step of its space is half a unit, and takes about five."""
    assert isinstance(preset.planner, LandmarkPlannerSettings)
    assert isinstance(preset.cost, OutcomeCostSettings)
    agent = replace(
        preset.agent,
        horizon=1.0,
        learning_rate=2e-3,
        discount=0.99,
        lookahead=4,
        hindsight=0.0,
        step_reward=0.0,
        contact_reward=-12.0,
        own_reward=0.3,
        progress_reward=13 / 30,
        stop_at_waypoint=False,
        clip_values=False,
        temperature=0.1,
    )
    planner = replace(preset.planner, reach=26.0, leaf_cost=16.0, spacing=2.0, width=64, updates=40, hubs=48)
    return replace(
        preset,
        subtask=SubtaskSettings(patience=100, passing=1.0, persist=True),
        agent=agent,
        cost=replace(preset.cost, haste=0.7),
        planner=planner,
        curriculum=GradedSettings(),
    )


WALKER_PRESETS: dict[str, Config] = {
    "default": replace(_for_walking(PRESETS["default"]), steps=3_000_000, final_rate=0.05),
    "paper": replace(
        GYM_PRESETS["paper"],
        gym=GymSettings(),
        walker=WalkerSettings(tracks=20),
        subtask=replace(GYM_PRESETS["paper"].subtask, patience=2000),
        agent=replace(GYM_PRESETS["paper"].agent, task_reward=200.0, own_reward=0.0),
        curriculum=BottomUpSettings(robots=20),
    ),
    "smoke": replace(
        _for_walking(PRESETS["smoke"]),
        walker=WalkerSettings(test_tracks=1, step_limit=60),
        curriculum=GradedSettings(robots=4, lesson_every=2),
    ),
}
WALKER_BASELINES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "sac": ({"robots": GradedSettings.robots}, {"learning_rate": 1e-3, "value_limit": 80.0}),  # or it diverges
    "sorb": ({"robots": GradedSettings.robots, "shaped": True, "bins": 12, "cutoff": 9.0}, {"horizon": 13.0}),
}
"""How their own settings and their agents differ on the walker. They keep the default's reward."""
SMOKE_BASELINES: dict[str, Any] = {"robots": 4, "episode": 40, "states": 50, "checks": 500, "depth": 2, "width": 16}
SMOKE_BASELINES |= {"samples": 40, "problems": 8, "updates": 2}


def preset_for(task: str, name: str) -> Config:
    if name not in PRESETS:
        raise InputError(f"unknown preset {name!r}; choose from {', '.join(PRESETS)}")
    family = PRESETS if task in MAZE_STEPS else WALKER_PRESETS if task == WALKER else GYM_PRESETS
    preset = replace(family[name], task=task)
    if task == ANT_MAZE and name == "default":  # it has a map, and a wall ends its episode
        assert isinstance(preset.planner, LandmarkPlannerSettings)
        cost = OutcomeCostSettings(haste=0.7, margin=10.0, squeeze=60.0)
        return replace(preset, steps=1_000_000, cost=cost, planner=replace(preset.planner, links=24))
    return _for_driving(preset) if task == DRIVE else preset


def _for_driving(preset: Config) -> Config:
    """A sub-task may begin with a half turn, and a robot of this size wants more room than the point."""
    if not isinstance(preset.cost, OutcomeCostSettings):
        return replace(preset, subtask=replace(preset.subtask, patience=40))
    return replace(
        preset,
        subtask=replace(preset.subtask, patience=40, passing=3.0),
        agent=replace(preset.agent, view="facing", horizon=13.0),
        cost=replace(preset.cost, margin=3.0),
    )


def reusing(preset: Config, source: Config) -> Config:
    """For a new map: the source's robot and agent, which learns no more, and a short run of nothing but lessons."""
    if source.baseline or preset.baseline:
        raise InputError("--from is for runs of copilot")
    if source.task != preset.task:
        raise InputError(f"--from needs a run of the same robot, and that one is of {source.task}")
    if source.task not in MAZE_STEPS or source.agent.view not in ("local", "facing"):
        raise InputError("--from needs a maze run whose agent relies on its range readings, and not on its position")
    kept = {name: getattr(source, name) for name in ("radius", "maze", "drive", "subtask")}
    curriculum = preset.curriculum
    curriculum = replace(curriculum, lesson_every=1) if isinstance(curriculum, MasterySettings) else curriculum
    agent, steps = replace(source.agent, updates_per_step=0.0), 4 * preset.round_steps
    return replace(preset, agent=agent, curriculum=curriculum, steps=steps, evaluations=2, **kept)


def for_method(preset: Config, method: str) -> Config:
    """A baseline keeps the preset's budget, network size and updates per step."""
    if method not in METHODS:
        raise InputError(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
    entry, task = METHODS[method], preset.task
    if entry.baseline is None:
        return preset
    if entry.agent is None and (task not in MAZE_STEPS or task == DRIVE):
        raise InputError(
            f"{method} needs a collision query and a robot that can follow any straight line; {task} is not such"
        )
    if task == DRIVE:
        raise InputError(f"{method} does not know how to stop and turn at a goal, which {DRIVE} asks for; use copilot")
    if preset.preset == "paper":
        raise InputError(f"the paper preset is CO-PILOT's; for its network, give {method} --agent.width 256")
    if task == WALKER and method not in WALKER_BASELINES:
        raise InputError(f"{method} is not set up for the walker; choose from copilot, {', '.join(WALKER_BASELINES)}")
    own, agent = WALKER_BASELINES[method] if task == WALKER else ({}, entry.agent or {})
    small = SMOKE_BASELINES if preset.preset == "smoke" else {}
    baseline: Any = replace(
        entry.baseline, **own | {name: value for name, value in small.items() if hasattr(entry.baseline, name)}
    )
    return replace(preset, method=cast(MethodName, method), baseline=baseline, agent=replace(preset.agent, **agent))
