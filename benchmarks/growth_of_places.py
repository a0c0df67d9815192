"""Times the graph of places, the network's training and a plan, on random walks over ever larger floors."""

import time
import tracemalloc

import numpy as np

from subgoal.config.parts import LandmarkPlannerSettings
from subgoal.core.space import Space
from subgoal.core.values import Transitions
from subgoal.core.world import NoMap, World
from subgoal.learning.places.edges import Travels
from subgoal.learning.places.learner import PlaceLearner, PlaceState
from subgoal.planning.places.placing import SLOTS, Placing, world_of_places
from subgoal.planning.places.planner import PlacePlanner

SETTINGS = LandmarkPlannerSettings(spacing=3.0, updates=200)
LENGTH = 12


def walks(side, rng):
    """Straight ones, with forty steps to a cell."""
    count = 40 * (side // 3) ** 2 // LENGTH
    moves = rng.uniform(-1, 1, (count, 1, 2))
    paths = (rng.uniform(0, side, (count, 1, 2)) + moves * np.arange(LENGTH + 1)[:, None]).clip(0, side - 1e-3)
    paths = np.pad(paths, ((0, 0), (0, 0), (0, SLOTS))).astype(np.float32)
    before, after = np.concatenate(paths[:, :-1]), np.concatenate(paths[:, 1:])
    zeros = np.zeros(len(before))
    later = np.tile(np.arange(LENGTH)[::-1], count)
    return Transitions(before, zeros, zeros, after, zeros, zeros > 0, zeros > 0, zeros, after, zeros, later)


def main():
    print("| Places | Graph s | Network s | Plan ms | Peak MiB |\n|---|---|---|---|---|")
    for side in (30, 96, 303):  # the first also compiles
        rng = np.random.default_rng(0)
        no = np.zeros(2, bool)
        space = Space(("x", "y"), np.zeros(2), np.full(2, float(side)), no, np.ones(2), ~no)
        world = world_of_places(World(space, 1, 2, 1.5, NoMap()))
        steps = walks(side, rng)
        learner = PlaceLearner(SETTINGS, world, "outcome")
        fresh = learner.init(rng)
        tracemalloc.start()
        times = [time.process_time()]
        state = PlaceState(
            fresh.waves, fresh.net, Travels(SETTINGS, world, Placing.empty(), steps).graph(None, False), 0, 0
        )
        times.append(time.process_time())
        learner.teach(state, 1, rng)
        times.append(time.process_time())
        PlacePlanner(SETTINGS, world, learner.weights(state), "full")(np.ones(2), np.full(2, side - 1.0), np.zeros(0))
        graph, network, plan = np.diff([*times, time.process_time()])
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        print(f"| {len(state.graph.places):,} | {graph:.2f} | {network:.1f} | {1000 * plan:.0f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
