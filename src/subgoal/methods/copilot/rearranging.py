"""Our method over things. The skill and the rules learn from logs, and then the agent practises its worst moves."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from subgoal.core.networks import MLP
from subgoal.core.rows import join, take
from subgoal.core.things import Things
from subgoal.core.values import Metrics, Round
from subgoal.learning.moves.rules import LoggedMoves, rules_loss
from subgoal.learning.moves.skill import (
    EXACT,
    USUAL,
    Examples,
    Play,
    batches_of,
    blur_of,
    examples_of,
    holding_still,
    imitation_loss,
)
from subgoal.learning.optim import Learner, fit, learner, on_host
from subgoal.logs.episodes import some_steps
from subgoal.logs.things.cutting import Moves, moves_in
from subgoal.methods.copilot.acting import untrained_over_things
from subgoal.methods.copilot.practice import Record, practise
from subgoal.methods.method import updates_on_logs
from subgoal.planning.moves.model import MoveWeights
from subgoal.planning.moves.rules import Rules
from subgoal.policy.rearranging import ThingWeights
from subgoal.policy.skill import Skill

PER_CALL = 50
"""Updates for which batches are made at once."""
RULES_BATCH, RULES_RATE = 32, 3e-3
PRACTICE_RATE = 0.2
"""Factor on the learning rate, once the logs have been learned."""
OWN_SHARE = 0.5
"""The most that the agent's own moves make up of a batch."""


class RearrangingState(NamedTuple):
    skill: Learner[MLP]
    rules: Learner[Rules]
    record: Record
    own: Play  # the latest tasks that it solved in practice


class Rearranging:
    def __init__(self, environment: Any) -> None:
        self.environment, self.config = environment, environment.config
        self.things: Things = environment.things

    def init(self, rng: np.random.Generator) -> RearrangingState:
        first = untrained_over_things(self.environment, rng)
        return RearrangingState(
            learner(first.skill.net),
            learner(first.planner.rules),
            Record.empty(self.things.moves),
            take(self._play, slice(0)),
        )

    def improve(
        self, state: RearrangingState, now: Round, rng: np.random.Generator
    ) -> tuple[RearrangingState, int, Metrics]:
        config, things = self.config, self.things
        if updates := updates_on_logs(config, now):
            state, metrics = self._learn(state, self._logged, None, updates, now.decay, rng)
            return state, 0, metrics
        played, attempts = practise(self.environment, self.weights(state), self._logged, now.steps, rng)
        own = take(join([state.own, played]), slice(-config.agent.replay, None))
        moves = moves_in(things, own.observations, own.last) if len(own.last) else take(self._moves, slice(0))
        both = self._logged.joined(LoggedMoves.of(things, own.observations, moves))
        state = state._replace(record=state.record.after(attempts), own=own)
        updates = round(config.agent.updates_per_step * now.steps)
        state, metrics = self._learn(
            state, both, examples_of(things, own, moves, self._moves), updates, PRACTICE_RATE * now.decay, rng
        )
        if attempts:
            metrics["move_success"] = float(np.mean([each.won for each in attempts]))
        return state, now.steps, metrics

    def weights(self, state: RearrangingState) -> ThingWeights:
        net, rules = on_host((state.skill.model, state.rules.model))
        planner = MoveWeights(rules, *self._places, *state.record.prices(self._usual_steps))
        return ThingWeights(self.things, Skill(net, self._spread, self._holding_still), planner)

    def _learn(
        self,
        state: RearrangingState,
        moves: LoggedMoves,
        own: Examples | None,
        updates: int,
        decay: float,
        rng: np.random.Generator,
    ) -> tuple[RearrangingState, Metrics]:
        """The rules get their share of the skill's `updates`."""
        config, metrics = self.config, Metrics()
        rules, skill = state.rules, state.skill
        for _ in range(-(-config.things.rule_updates * updates // (config.offline.updates * PER_CALL))):
            columns = moves.batch(PER_CALL * RULES_BATCH, rng)
            batches = tuple(column.reshape(PER_CALL, RULES_BATCH, *column.shape[1:]) for column in columns)
            rules, loss = fit(rules, np.float32(decay * RULES_RATE), rules_loss, batches, moves.sparsity)
            metrics["planner_loss"] = float(loss)
        batch, rows = config.agent.batch, len(own.rows) if own else 0
        share = round(batch * min(OWN_SHARE, 2 * rows / (rows + len(self._examples.rows))))
        sources = [(self._play, self._examples, batch - share), *([(state.own, own, share)] if own and share else [])]
        exact = 10.0 if self.environment.world.choices else EXACT  # scores must be means, not medians
        for _ in range(-(-updates // PER_CALL)):
            parts = [self._batches(*source, rng) for source in sources]
            batches = tuple(np.concatenate(columns, 1) for columns in zip(*parts, strict=True))
            skill, loss = fit(skill, np.float32(decay * config.agent.learning_rate), imitation_loss, batches, exact)
            metrics["actor_loss"] = float(loss)
        return state._replace(skill=skill, rules=rules), metrics

    def _batches(self, play: Play, examples: Examples, size: int, rng: np.random.Generator) -> list[np.ndarray]:
        some = take(examples, rng.integers(len(examples.rows), size=PER_CALL * size))
        columns = batches_of(self.things, play, some, self._spread, self._blur, rng)
        return [column.reshape(PER_CALL, size, *column.shape[1:]) for column in columns]

    @cached_property
    def _play(self) -> Play:
        logs = self.environment.logs()
        return Play(logs.observations, self.environment.unit_actions(logs.actions), logs.last)

    @cached_property
    def _moves(self) -> Moves:
        return moves_in(self.things, self._play.observations, self._play.last)

    @cached_property
    def _examples(self) -> Examples:
        return examples_of(self.things, self._play, self._moves, self._moves)

    @cached_property
    def _logged(self) -> LoggedMoves:
        return LoggedMoves.of(self.things, self._play.observations, self._moves)

    @cached_property
    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        return self._logged.spots(np.random.default_rng(0)), self._logged.riding()

    @cached_property
    def _spread(self) -> np.ndarray:
        return self._play.actions[~self._play.last].std(0) + np.float32(0.01)

    @cached_property
    def _blur(self) -> np.ndarray:
        return blur_of(self.things, self._play, some_steps(self._play.last, 20_000))

    @cached_property
    def _holding_still(self) -> np.ndarray:
        return holding_still(self.things, self._play, some_steps(self._play.last, 20_000))

    @cached_property
    def _usual_steps(self) -> np.ndarray:
        """Of each skill's moves. Infinite for a thing that the logs never moved."""
        moves, skills = self._moves, self.things.skills.argmax(1)
        steps = np.full(self.things.moves, np.inf)
        for move in np.unique(moves.move):
            taken = (moves.end - moves.first)[skills[moves.move] == skills[move]]
            steps[move] = np.minimum(taken, np.quantile(taken, USUAL)).mean()
        return steps
