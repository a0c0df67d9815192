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
    own: Play  # the latest steps of practice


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
        config = self.config
        if updates := updates_on_logs(config, now):
            state, metrics = self._learn_rules(
                state, config.things.rule_updates * updates / config.offline.updates, now, rng
            )
            state, loss = self._imitate(state, updates, now.decay, rng)
            return state, 0, metrics | loss
        own, attempts = practise(self.environment, self.weights(state), self._logged, now.steps, rng)
        own = take(join([state.own, own]), slice(-config.agent.replay, None))
        state = state._replace(record=state.record.after(attempts), own=own)
        state, loss = self._imitate(state, config.agent.updates_per_step * now.steps, PRACTICE_RATE * now.decay, rng)
        return (
            state,
            now.steps,
            loss | ({"move_success": float(np.mean([each.won for each in attempts]))} if attempts else {}),
        )

    def weights(self, state: RearrangingState) -> ThingWeights:
        net, rules = on_host((state.skill.model, state.rules.model))
        planner = MoveWeights(rules, *self._places, *state.record.prices(self._usual_steps))
        return ThingWeights(self.things, Skill(net, self._spread, self._holding_still), planner)

    def _imitate(
        self, state: RearrangingState, updates: float, decay: float, rng: np.random.Generator
    ) -> tuple[RearrangingState, Metrics]:
        things, batch = self.things, self.config.agent.batch
        sources = [(self._play, self._examples, batch)]
        if len(state.own.last) and len((moves := moves_in(things, state.own.observations, state.own.last)).move):
            own = examples_of(things, state.own, moves, self._moves)
            share = round(batch * min(OWN_SHARE, 2 * len(own.rows) / (len(own.rows) + len(self._examples.rows))))
            sources = [(self._play, self._examples, batch - share), *[(state.own, own, share)] * (share > 0)]
        skill, losses = state.skill, []
        for _ in range(int(np.ceil(updates / PER_CALL))):
            parts = [self._batches(*source, rng) for source in sources]
            batches = tuple(np.concatenate(columns, 1) for columns in zip(*parts, strict=True))
            exact = 10.0 if self.environment.world.choices else EXACT  # scores must be means, not medians
            skill, loss = fit(
                skill, np.float32(decay * self.config.agent.learning_rate), imitation_loss, batches, exact
            )
            losses.append(loss)
        return state._replace(skill=skill), {"actor_loss": float(np.mean(losses))} if losses else {}

    def _batches(self, play: Play, examples: Examples, size: int, rng: np.random.Generator) -> list[np.ndarray]:
        some = take(examples, rng.integers(len(examples.rows), size=PER_CALL * size))
        columns = batches_of(self.things, play, some, self._spread, self._blur, rng)
        return [column.reshape(PER_CALL, size, *column.shape[1:]) for column in columns]

    def _learn_rules(
        self, state: RearrangingState, updates: float, now: Round, rng: np.random.Generator
    ) -> tuple[RearrangingState, Metrics]:
        rules, losses = state.rules, []
        for _ in range(int(np.ceil(updates / PER_CALL))):
            columns = self._logged.batch(PER_CALL * RULES_BATCH, rng)
            batches = tuple(column.reshape(PER_CALL, RULES_BATCH, *column.shape[1:]) for column in columns)
            rules, loss = fit(rules, np.float32(now.decay * RULES_RATE), rules_loss, batches)
            losses.append(loss)
        return state._replace(rules=rules), {"planner_loss": float(np.mean(losses))} if losses else {}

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
        before, after = (self.things.arrangement(self._play.observations[rows]) for rows in self._moves[2:])
        return LoggedMoves(self.things, before, self._moves.move, after)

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
