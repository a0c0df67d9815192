"""The ground that a run's robots have covered."""

import numpy as np

from subgoal.core.rows import take
from subgoal.core.values import Transitions
from subgoal.core.world import World
from subgoal.experience.ground import ground_of
from subgoal.experience.replay import Replay
from subgoal.planning.ground import Ground
from subgoal.planning.places.placing import Placing
from subgoal.runs.folder import RunFolder

ROWS = "state.agent.replay.rows"


def from_replay(folder: RunFolder, world: World, placing: Placing | None) -> Ground:
    """Of the last checkpoint. It reads only the columns that say where robots went. A method may have no replay."""
    if not (added := folder.restore("state.agent.replay.added", 0, optional=True)):
        return Ground.empty()
    moded = placing is not None and placing.modes.any()
    wide = ("pose", "next_pose", *("senses", "next_senses") * int(moded))
    columns = {name: folder.restore(f"{ROWS}.{name}", np.zeros((0, 0))) for name in wide}
    columns |= {name: folder.restore(f"{ROWS}.{name}", np.zeros(0)) for name in ("failed", "later")}
    replay = Replay(Transitions(**dict.fromkeys(Transitions._fields, columns["later"]) | columns), added)
    return ground_of(world, take(replay.rows, replay.latest(replay.size)), placing)
