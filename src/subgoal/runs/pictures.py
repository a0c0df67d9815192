"""Pictures of a run's last checkpoint."""

from pathlib import Path

import numpy as np

from subgoal.core.files import writing
from subgoal.envs.family import History
from subgoal.planning.places.placing import SLOTS
from subgoal.policy.parts import directed
from subgoal.runs.run import Run
from subgoal.runs.scoring import has_curve


def draw(run: Run) -> list[Path]:
    from subgoal.envs.drawing import curve, saved

    folder = run.folder
    spent = folder.spent()
    policy = run.policy()
    size = run.environment.world.space.size + (SLOTS if directed(run.environment.config) else 0)
    nowhere = np.zeros((0, size), np.float32)
    visited = folder.restore("state.agent.replay.rows.pose", nowhere, optional=True)
    visited = visited[: folder.restore("state.agent.replay.added", 0, optional=True)]
    landmarks = folder.restore("weights.planner.roadmap.landmarks", nowhere, optional=True)
    history = History(folder.trees(spent.env_steps), folder.results(), visited, landmarks)
    with writing(folder.pictures):
        folder.pictures.mkdir(exist_ok=True)
        curves = (
            {"curve.png": curve(run.config.task, run.budget.unit, folder.metrics(spent.rounds))}
            if has_curve(run)
            else {}
        )
        return saved(curves, folder.pictures) + run.environment.draw(policy, history, folder.pictures)
