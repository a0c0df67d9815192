"""`subgoal show`."""

import sys
from dataclasses import dataclass
from pathlib import Path

from subgoal.commands.command import EnvCommand, Outcome
from subgoal.envs.family import Source
from subgoal.errors import SimulatorError
from subgoal.runs import pictures
from subgoal.runs.run import Parts, Run


def show(run: str | Path, *, env: Source | None = None, parts: Parts = ()) -> list[Path]:
    """Draws the last checkpoint, films an episode if the environment can render, and returns the files."""
    with Run.open(run, env, parts) as opened:
        paths = pictures.draw(opened)
        video = opened.folder.pictures / "episode.gif"
        video.parent.mkdir(exist_ok=True)
        try:
            opened.environment.film(opened.policy(), video)
        except SimulatorError as error:
            print(f"No video: {error}", file=sys.stderr)
            return paths
    return list(dict.fromkeys([*paths, video]))


@dataclass(frozen=True, kw_only=True)
class Show(EnvCommand):
    """Write the pictures and the animation."""

    def __call__(self) -> Outcome:
        files = list(map(str, show(**self.arguments)))
        return Outcome({"files": files}, "\n".join(files))
