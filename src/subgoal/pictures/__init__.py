"""Pictures of a run, made from its folder alone."""

from pathlib import Path

from subgoal.loop import spent_on
from subgoal.pictures.animation import write_animation
from subgoal.pictures.figures import curve, paths, trees
from subgoal.run import Run


def draw(run: Run) -> list[Path]:
    folder, policy, spent = run.folder, run.policy(), spent_on(run.folder)
    episodes = run.play(policy, run.examples)
    figures = {
        "curve.png": curve(run.config.task, folder.metrics(spent.rounds)),
        "paths.png": paths(run.maze, episodes),
        "tree.png": trees(run.maze, folder.trees(spent.env_steps)),
    }
    folder.pictures.mkdir(exist_ok=True)
    for name, figure in figures.items():
        figure.savefig(folder.pictures / name, dpi=110)
    first = episodes[0]
    write_animation(folder.pictures / "episode.gif", run.maze, first, policy.plan(first.start, first.goal))
    return [folder.pictures / name for name in (*figures, "episode.gif")]
