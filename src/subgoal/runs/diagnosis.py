"""Says why a run fails, and what its places hold."""

from collections import Counter
from typing import cast

import numpy as np
from scipy.sparse.csgraph import dijkstra

from subgoal.core.values import Results
from subgoal.envs.episodes import Episode
from subgoal.planning.places.planner import PlacePlanner
from subgoal.planning.places.travelled import travelled
from subgoal.policy.policy import Policy
from subgoal.policy.rearranging import MovePolicy
from subgoal.runs.run import Run

POOR = 0.5
"""The success under which a run is told why."""
MOST_EPISODES = 30
TIGHT = 0.7
"""The share of the time limit beyond which a route leaves no room for error."""
CAUSES = {
    "time_limit": "the time limit is too short for the routes. Allow more steps in an episode.",
    "goal_unseen": "the goal was never reached in training. Train longer, or start some episodes nearer to it.",
    "no_route": (
        "no travelled route joins start and goal. Train longer, and see that the observation holds whatever opens "
        "the way, such as a key."
    ),
    "planner": "the planner finds no clear route on the map. Train longer, and see that the robot fits through.",
    "agent": "the agent fails short sub-tasks. Train longer, and see that it observes what it needs to steer.",
    "skill": "the plans' moves fail or take too long. Give more logs, or let it practise with --steps.",
    "no_moves": "no moves that the logs show lead to the goal. 'subgoal plan' names what is in the way.",
    "failures": "most failed episodes end early, by a contact or by the environment's own end. Train longer.",
    "stops_short": "the robots stop getting nearer to their goals. Train longer, or plan round with --method copilot.",
}
WITH_LOGS_ALONE = {
    "goal_unseen": "the logs never come near the goal. Add episodes that do, or explore with --steps.",
    "no_route": "no logged route joins start and goal. Add episodes that join them, or explore with --steps.",
    "agent": "the agent fails short sub-tasks. Give it more logs or more --offline.updates.",
    "failures": "most failed episodes end early, by the environment's own end. Log episodes that avoid it.",
    "stops_short": "the robots stop getting nearer to their goals. Log whole ways there, or use --method copilot.",
}
"""No more training on the same logs would mend most of these."""


def diagnosis(run: Run, policy: Policy, episodes: list[Episode]) -> Results:
    """The commonest cause among the failed episodes. For a baseline, only what its episodes show."""
    failed = [episode for episode in episodes if not episode.success][:MOST_EPISODES]
    planned = "policy" in run.entry.modes
    causes = Counter(_cause(run, policy, episode) if planned else _symptom(episode) for episode in failed)
    cause = causes.most_common(1)[0][0]
    return {"cause": cause, "said": (CAUSES if run.config.steps else CAUSES | WITH_LOGS_ALONE)[cause]}


def _cause(run: Run, policy: Policy, episode: Episode) -> str:
    if isinstance(policy, MovePolicy):
        return (
            "skill" if policy.plan(cast(np.ndarray, episode.observation), episode.goal).status == "ok" else "no_moves"
        )
    task, senses = policy.task(episode.whole_start, episode.goal)
    plan = policy.plan_within(task, senses)
    late = episode.outcome == "timeout"
    # An environment may end its episodes without saying when.
    limit = len(episode.states) - 1 if late else run.environment.step_limit or np.inf
    planner = policy.planner
    if plan.status == "ok":
        return "time_limit" if late and plan.cost > TIGHT * limit else "agent"
    if not isinstance(planner, PlacePlanner) or not len(planner.graph.keys):
        return "planner" if policy.world.mapped else "no_route"
    if not planner.atlas.goal_nodes(task.goal)[1]:
        steps = dijkstra(travelled(planner.graph, planner.graph.steps), indices=planner.first_node(task.start))
        furthest = policy.world.pace * steps[np.isfinite(steps)].max()
        return "time_limit" if late and furthest > TIGHT * limit and run.config.steps else "goal_unseen"
    return "no_route"


def _symptom(episode: Episode) -> str:
    """A robot that was nearer than ever at its last step, and had not slowed, only ran out of time."""
    if episode.outcome in ("no_route", "stuck"):
        return "planner" if episode.outcome == "no_route" else "stops_short"
    if episode.outcome not in ("timeout", "arrived"):
        return "failures"
    size = min(episode.states.shape[1], len(episode.goal))
    left = np.linalg.norm(episode.states[:, :size] - episode.goal[:size], axis=1)
    steady = left[-1] <= left.min() and left[(len(left) - 1) * 3 // 4] - left[-1] > (left[0] - left[-1]) / 8
    return "time_limit" if steady else "stops_short"


def unused_numbers(policy: Policy) -> list[str]:
    """A warning for each number that the user put in a place, and that could not be one's."""
    if not isinstance(policy.planner, PlacePlanner):
        return []
    unused = set(policy.planner.settings.place or ()) - set(place_of(policy.planner)["numbers"])
    return [f"planner.place names observation[{number}], which never varied, so no place holds it" for number in unused]


def place_of(planner: PlacePlanner) -> Results:
    """The observation's numbers that a place holds."""
    placing = planner.graph.placing
    numbers = sorted(placing.numbers[placing.weights > 0].tolist())
    modes = sorted(placing.numbers[placing.modes].tolist())
    names = [f"observation[{number}]" + (" (a mode)" if number in modes else "") for number in numbers]
    return {"numbers": numbers, "modes": modes, "said": ", ".join(names) or "nothing else"}
