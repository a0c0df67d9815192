"""The methods by name: where each lives, what it needs and its defaults. Imports none of them."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, get_args

from subgoal.config import Config
from subgoal.config.baselines import (
    Baseline,
    CRLSettings,
    FlatSettings,
    GCBCSettings,
    GCIQLSettings,
    HIQLSettings,
    HRLSettings,
    NEXTSettings,
    OwnMethodSettings,
    PPOSettings,
    RRTSettings,
    SGTSettings,
    SoRBSettings,
)
from subgoal.config.changes import Changes
from subgoal.core.extras import require
from subgoal.core.plans import Mode
from subgoal.core.values import Budget
from subgoal.errors import InputError
from subgoal.methods.method import TrainingEnvironment

TO_THE_GOAL: Changes = {
    "view": "both",
    "horizon": 26.0,
    "discount": 0.98,
    "precision": 1.0,
    "widest": 1e6,
    "learning_rate": 1e-3,
    "progress_reward": 0.0,
    "effort_cost": 0.0,
    "clip_values": True,
}
"""For an agent whose one sub-task is the task."""
SMOKE: Changes = {
    "robots": 4,
    "episode": 40,
    "states": 50,
    "checks": 500,
    "depth": 2,
    "width": 16,
    "samples": 40,
    "problems": 8,
    "updates": 2,
}
"""What the smoke preset makes of the settings that a baseline has."""


class Entry(NamedTuple):
    trainer: str
    """module:Class, within this package."""
    settings: Baseline | None = None
    """The defaults of its `baseline` section."""
    agent: Changes | None = None
    """How its agent differs from the default's. None if it has no agent, and so moves in straight lines."""
    uses: tuple[str, ...] = ("baseline", "agent")
    """The settings that mean something to it, of those that not every method has."""
    refuses: tuple[str, ...] = ()
    """Exceptions to those."""
    acting: str | None = None
    """module:Class of a half that loads without JAX, and can be exported. By default the trainer acts too."""
    modes: tuple[Mode, ...] = ("full",)
    unit: Literal["env_steps", "collision_checks", "rounds"] = "env_steps"
    """Of its budget. One that learns nothing has a single round."""
    online: bool = True
    """Whether it can learn from steps of its own. If not, it needs data."""
    query: bool = False
    sees_map: bool = False
    presets: Mapping[str, Changes] = MappingProxyType({})
    """Its defaults, to be laid over the family's."""
    steers: bool = False
    """It is only for a robot that steers."""

    @property
    def ours(self) -> bool:
        return self.settings is None

    def load(self, name: str) -> Callable[[TrainingEnvironment], Any]:
        return require(f"{__package__}.{name}")


ONLY_PLANS: Changes = {"uses": ("baseline",), "query": True}
OWN_SAC = "agent.kind", "agent.options"
AS_IN_OGBENCH: Changes = {"batch": 256, "learning_rate": 3e-4, "discount": 0.99, "target_rate": 0.005}
ON_LOGS: Changes = {
    "agent": AS_IN_OGBENCH,
    "uses": (
        "baseline",
        "data",
        "columns",
        "offline.updates",
        "offline.failures",
        "things.columns",
        "things.robot",
        *(f"agent.{name}" for name in (*AS_IN_OGBENCH, "width", "replay")),
    ),
}
ALSO_ONLINE: Changes = ON_LOGS | {"uses": (*ON_LOGS["uses"], "agent.updates_per_step")}
METHODS = {
    "copilot": Entry(
        "copilot.algorithm:trainer_for",
        agent={},
        uses=(
            "agent",
            "cost",
            "planner",
            "curriculum",
            "from_run",
            "collision_query",
            "data",
            "columns",
            "offline",
            "things",
        ),
        refuses=tuple(
            f"drive.{name}" for name in ("corner_speed", "delay", "footprint", "laser", "field_of_view", "range_noise")
        ),
        acting="copilot.acting:CoPilotActing",
        modes=get_args(Mode),
        query=True,
        sees_map=True,
    ),
    "navigator": Entry(
        "navigator.trainer:NavigatorTrainer",
        agent={},
        uses=("navigator", "from_run"),
        refuses=("subtask", "drive.reversing", "maze.train_tasks", "maze.landmarks"),
        acting="navigator.acting:NavigatorActing",
        query=True,
        sees_map=True,
        presets={
            "default": {"steps": 12_000_000, "round_steps": 500_000, "final_rate": 0.05, "evaluations": 2},
            "smoke": {"navigator": {"width": 32}},
        },
        steers=True,
    ),
    "sac": Entry("baselines.flat:Flat", FlatSettings(), TO_THE_GOAL | {"hindsight": 0.0}),
    "her": Entry("baselines.flat:Flat", FlatSettings(), TO_THE_GOAL | {"hindsight": 0.8}),
    "ppo": Entry("baselines.ppo:PPO", PPOSettings(), TO_THE_GOAL | {"learning_rate": 3e-4}, refuses=OWN_SAC),
    "sorb": Entry("baselines.sorb:SoRB", SoRBSettings(), {"progress_reward": 0.0, "effort_cost": 0.0}, refuses=OWN_SAC),
    "hrl": Entry("baselines.hrl:HRL", HRLSettings(), {"progress_reward": 1.0, "clip_values": False}),
    "sgt-pg": Entry("baselines.sgt:SGT", SGTSettings(), unit="collision_checks", **ONLY_PLANS),
    "rrt-star": Entry("baselines.rrt:RRTStar", RRTSettings(), unit="rounds", **ONLY_PLANS),
    "next": Entry("baselines.next:NEXT", NEXTSettings(), unit="collision_checks", sees_map=True, **ONLY_PLANS),
    "gcbc": Entry("baselines.offline.gcbc:GCBC", GCBCSettings(), online=False, **ON_LOGS),
    "gciql": Entry("baselines.offline.gciql:GCIQL", GCIQLSettings(), online=False, **ON_LOGS),
    "crl": Entry("baselines.offline.crl:CRL", CRLSettings(), **ALSO_ONLINE),
    "hiql": Entry("baselines.offline.hiql:HIQL", HIQLSettings(), online=False, **ON_LOGS),
}
OWN = Entry("own:OwnMethod", OwnMethodSettings(), {}, uses=("baseline",))
METHOD_SETTINGS = {name for entry in METHODS.values() for name in entry.uses}


def method_entry(method: str) -> Entry:
    if ":" in method:
        return OWN
    if method not in METHODS:
        raise InputError(f"unknown method {method!r}; choose from {', '.join(METHODS)}, module:Name")
    return METHODS[method]


def budget_of(config: Config) -> Budget:
    if config.data and not config.steps:
        return Budget("rounds", config.offline_rounds)
    unit = method_entry(config.method).unit
    totals = {"env_steps": config.steps, "collision_checks": getattr(config.baseline, "checks", 1), "rounds": 1}
    return Budget(unit, totals[unit])
