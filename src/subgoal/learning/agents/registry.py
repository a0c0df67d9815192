"""The agents by kind."""

from collections.abc import Callable

from subgoal.config.parts import AgentSettings, SubtaskSettings
from subgoal.core.world import World
from subgoal.errors import InputError
from subgoal.learning.agents.agent import AgentLearner
from subgoal.learning.agents.discrete import DiscreteSAC
from subgoal.learning.agents.own import OwnAgentLearner
from subgoal.learning.agents.sac import SAC


def _sac(settings: AgentSettings, subtask: SubtaskSettings, world: World) -> AgentLearner:
    return (DiscreteSAC if world.choices else SAC)(settings, subtask, world)


AGENTS: dict[str, Callable[[AgentSettings, SubtaskSettings, World], AgentLearner]] = {"sac": _sac}


def agent_for(settings: AgentSettings, subtask: SubtaskSettings, world: World) -> AgentLearner:
    if ":" in settings.kind:
        return OwnAgentLearner(settings, subtask, world)
    if settings.kind not in AGENTS:
        raise InputError(f"agent.kind cannot be {settings.kind!r}; choose from {', '.join(AGENTS)}, module:Name")
    return AGENTS[settings.kind](settings, subtask, world)
