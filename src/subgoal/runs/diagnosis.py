"""Says why a run fails, and what its places hold."""

from collections import Counter

import numpy as np
from scipy.sparse.csgraph import dijkstra

from subgoal.core.values import Results
from subgoal.envs.episodes import Episode
from subgoal.planning.places.planner import PlacePlanner
from subgoal.planning.places.travelled import travelled
from subgoal.policy.policy import Policy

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
    "agent": (
        "the agent fails short sub-tasks. Train longer, and see that the observation holds what it needs to steer, "
        "such as its velocity."
    ),
}


def diagnosis(policy: Policy, episodes: list[Episode], step_limit: int | None) -> Results:
    """The commonest cause among the failed episodes."""
    failed = [episode for episode in episodes if not episode.success][:MOST_EPISODES]
    cause = Counter(_cause(policy, episode, step_limit or np.inf) for episode in failed).most_common(1)[0][0]
    return {"cause": cause, "said": CAUSES[cause]}


def _cause(policy: Policy, episode: Episode, step_limit: float) -> str:
    plan = policy.plan(episode.start, episode.goal)
    late = episode.outcome == "timeout"
    limit = len(episode.states) - 1 if late else step_limit  # an environment may end its episodes without saying when
    if plan.status == "ok":
        return "time_limit" if late and plan.cost > TIGHT * limit else "agent"
    planner = policy.planner
    if isinstance(planner, PlacePlanner) and len(planner.graph.keys):
        task = policy.adapter.task(episode.start, episode.goal)
        if not planner.atlas.goal_nodes(task.goal)[1]:
            steps = dijkstra(travelled(planner.graph, planner.graph.steps), indices=planner.first_node(task.start))
            furthest = policy.world.pace * steps[np.isfinite(steps)].max()
            return "time_limit" if late and furthest > TIGHT * limit else "goal_unseen"
    return "planner" if policy.world.mapped else "no_route"


def place_of(planner: PlacePlanner) -> Results:
    """The observation's numbers that a place holds."""
    placing = planner.graph.placing
    numbers = sorted(placing.numbers[placing.weights > 0].tolist())
    modes = sorted(placing.numbers[placing.modes].tolist())
    names = [f"observation[{number}]" + (" (a mode)" if number in modes else "") for number in numbers]
    return {"numbers": numbers, "modes": modes, "said": ", ".join(names) or "nothing else"}
