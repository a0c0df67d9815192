"""Keeps the roadmap of landmarks up to date, and teaches the planner network what search finds on it."""

from dataclasses import dataclass

import equinox as eqx
import numpy as np
from scipy.sparse import csr_array

from subgoal.config.parts import LandmarkPlannerSettings
from subgoal.core.networks import MLP
from subgoal.core.plans import Cost
from subgoal.core.values import Experience, FirstLeaves, Metrics, PlannerUpdate
from subgoal.core.world import World
from subgoal.learning.network import Syllabus, bouts_due, taught
from subgoal.learning.optim import Learner, learner, on_host
from subgoal.planning.landmarks.context import evened, pricing
from subgoal.planning.landmarks.first_leaves import first_leaves
from subgoal.planning.landmarks.planner import LandmarkWeights
from subgoal.planning.landmarks.roadmap import Roadmap
from subgoal.planning.landmarks.sources import landmark_source

CONTEXTS = 10
"""Where tasks have a context, the network learns from this many at once."""
BESIDE = 4
"""Poses near each landmark that the network also learns from."""


class PlannerState(eqx.Module):
    net: Learner[MLP]
    roadmap: Roadmap
    taught: int  # steps taken when the network last learned


@dataclass(frozen=True, eq=False)
class LandmarkLearner:
    settings: LandmarkPlannerSettings
    world: World

    def init(self, rng: np.random.Generator) -> PlannerState:
        net, roadmap = LandmarkWeights.init(self.settings, self.world.space, rng)
        return PlannerState(learner(net), roadmap, 0)

    def weights(self, state: PlannerState) -> LandmarkWeights:
        return LandmarkWeights(on_host(state.net.model), state.roadmap)

    def improve(
        self,
        state: PlannerState,
        cost: Cost,
        update: PlannerUpdate,
        experience: Experience,
        decay: float,
        rng: np.random.Generator,
    ) -> tuple[PlannerState, Metrics]:
        """Adds landmarks, prices the edges, and learns."""
        settings, space = self.settings, self.world.space
        roadmap = landmark_source(settings, self.world).extended(state.roadmap, experience, rng)
        bouts = bouts_due(settings, experience.added, state.taught, update.last) if len(roadmap.pairs) else 0
        contexts = rng.choice(update.tasks.start, CONTEXTS if bouts else 1) if space.context.any() else [space.low]
        roadmaps = list(map(pricing(roadmap, self.world, settings, evened(cost, settings)), contexts))
        metrics: Metrics = {"landmarks": len(roadmap.landmarks)}
        if not bouts:
            return PlannerState(state.net, roadmaps[0], state.taught), metrics
        graphs = [self._syllabus(each, rng) for each in roadmaps]
        net, metrics["planner_loss"] = taught(state.net, settings, space, graphs, bouts, rng)
        return PlannerState(net, roadmaps[0], experience.added), metrics

    def first_leaves(
        self, state: PlannerState, cost: Cost, starts: np.ndarray, goals: np.ndarray
    ) -> FirstLeaves | None:
        if not len(state.roadmap.pairs):
            return None
        return first_leaves(self.settings, self.world, state.roadmap, cost, starts, goals)

    def _syllabus(self, roadmap: Roadmap, rng: np.random.Generator) -> Syllabus:
        """Real tasks end between landmarks, and nearer to walls. So poses in sight of a landmark stand in for it."""
        space, landmarks, graph = self.world.space, roadmap.landmarks, roadmap.graph()
        # All costs shrink as the agent improves. Dividing by their typical size keeps the network's task steady.
        rates = graph.costs / space.distance(landmarks[graph.tails], landmarks[graph.heads])
        edges = csr_array((graph.costs / np.median(rates), (graph.tails, graph.heads)), (graph.size,) * 2)
        own = np.tile(landmarks, (BESIDE, 1))
        beside = space.near(own, self.settings.spacing, rng)
        beside = np.where(self.world.clearance(own, beside)[:, None] > 0, beside, own)
        table = space.waves(np.concatenate([own, beside])).reshape(2 * BESIDE, len(landmarks), -1)
        return Syllabus(landmarks, edges, lambda nodes, rng: table[rng.integers(len(table), size=nodes.shape), nodes])
