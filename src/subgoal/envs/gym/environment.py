"""A Gymnasium environment as a run's environment."""

import math
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from subgoal.config import Config
from subgoal.core.choices import choices_of
from subgoal.core.things import Things
from subgoal.core.values import Results, Tasks, Transitions
from subgoal.core.world import CollisionQuery, NoMap
from subgoal.envs.episodes import UNRECORDED, Episode, mean_return
from subgoal.envs.family import EvalOptions, Exported, History, Report, Source, Stored
from subgoal.envs.gym.adapter import GymAdapter, gym_surroundings
from subgoal.envs.gym.contract import examine
from subgoal.envs.gym.identity import can_be_copied, difference, identity_of
from subgoal.envs.gym.logged import transitions, unit_actions
from subgoal.envs.gym.maker import Maker
from subgoal.envs.gym.measures import Measures
from subgoal.envs.gym.simulator import GymSimulator
from subgoal.envs.gym.subject import Subject
from subgoal.envs.gym.testing import play
from subgoal.envs.gym.things.adapter import ThingAdapter
from subgoal.envs.gym.video import record
from subgoal.envs.surroundings import Surroundings
from subgoal.errors import InputError
from subgoal.logs.episodes import Logs
from subgoal.maps.maze import Maze
from subgoal.planning.places.planner import PlacePlanner
from subgoal.policy.policy import Policy
from subgoal.policy.rearranging import MovePolicy


class KnownWalls(NamedTuple):
    """A map of the environment."""

    maze: Maze
    query: CollisionQuery
    surroundings: Callable[..., Surroundings]


class GymEnvironment:
    """It makes a copy only when asked for its simulator, so a policy loads without one."""

    def __init__(
        self,
        config: Config,
        measures: Measures,
        source: Source | None,
        walls: KnownWalls | None = None,
        logs: Callable[[], Logs] = Logs.empty,
        things: Things | None = None,
    ) -> None:
        self.logs = logs
        self.config = config
        self.measures = measures
        self.things = things if config.things.plan else None
        self.adapter = (ThingAdapter if self.things else GymAdapter)(measures)
        self.world = self.adapter.world(walls.query if walls else NoMap())
        self.maze = walls.maze if walls else None
        self.first_steps = measures.env_steps
        self.goal_size = self.adapter.space.size
        self.coordinates = tuple(f"goal[{number}]" for number in range(measures.goal_size))
        self.step_limit = measures.step_limit
        self._source = source
        self._surroundings = walls.surroundings if walls else gym_surroundings
        self._open = ExitStack()
        self._tester: GymSimulator | None = None

    def adopt(self, subject: Subject) -> Self:
        """Goes on with the copy that was measured."""
        self._open.callback(subject.copies.close)
        self.simulator = self._simulator_of(subject, self.measures.instances)
        return self

    def test_in(self, source: Source | None) -> None:
        name = self.config.test_env
        if source is None and name and ":" in name:
            raise InputError(f"this run is tested in your own code, {name}; name it again with --test-env")
        self._tester = self._elsewhere(source or name)

    @property
    def tester(self) -> GymSimulator:
        if self._tester is None and (self.config.test_env or self.config.test_options != "{}"):
            self.test_in(None)
        return self._tester or self.simulator

    @cached_property
    def make(self) -> Maker:
        task = self.config.task
        if self._source is None and ":" in task:
            raise InputError(f"this run trained on your own code, {task}; name it again with --env (env= in Python)")
        return Maker.of(self._source or task, self.config)

    @cached_property
    def subject(self) -> Subject:
        subject = Subject(self.make, self.config.success_key)
        self._open.callback(subject.copies.close)
        if self.measures.success_keys is not None:
            subject.trusted = self.measures.success_keys
        (first,) = subject.copies.run([(0, 0)])
        known = self.measures
        sizes = len(first.observation) + len(first.desired), len(first.desired)
        same_sizes = sizes == (len(known.sense_scale) + self.world.space.size, known.goal_size)
        space = subject.env.action_space
        actions = [ends.tolist() for ends in subject.bounds], choices_of(space), list(space.shape)
        if actions != ([known.action_low, known.action_high], (known.choices, known.first_choices), known.action_shape):
            raise InputError(
                f"this environment's spaces differ from those that the run trained on: its actions are {space}"
            )
        if not same_sizes:
            raise InputError("this environment's spaces differ from those that the run trained on, in their sizes")
        if fault := self._difference(subject):
            raise InputError(
                f"this is not the environment that the run trained on, {self.config.task}: {fault}. "
                "To score the run on another, use 'subgoal eval --test-env' (test_env= in Python)"
            )
        return subject

    @cached_property
    def simulator(self) -> GymSimulator:
        copied = self.measures.instances > 1 and can_be_copied(self.subject)
        return self._simulator_of(self.subject, self.measures.instances if copied else 1)

    @cached_property
    def example(self) -> Tasks:
        """Of the first test tasks, the one whose ends lie furthest apart."""
        raw = self.simulator.resets(self._seeds(min(self.config.gym.test_tasks, 16)))
        seen = self.adapter.encode(*raw[:3])
        furthest = self.world.space.distance(seen.pose, seen.goal).argmax()
        starts = raw.observation if self.things else self.adapter.start_of(raw.observation, raw.achieved)
        return Tasks(starts[furthest], raw.desired[furthest])

    def test(self, policy: Policy, test: EvalOptions) -> list[Episode]:
        simulator = self._elsewhere(test.test_env) if test.test_env else self.tester
        return play(simulator, policy, self._seeds(test.episodes or self.config.gym.test_tasks), test.whole)

    def score(self, policy: Policy, final: bool) -> list[Episode]:
        """Episodes stop at their first success. Those for the curve also stop once they are hopeless."""
        count = self.config.gym.test_tasks
        return play(self.tester, policy, self._seeds(count if final else math.ceil(count / 5)), hasty=not final)

    def summary(self, episodes: list[Episode], final: bool) -> Results:
        if episodes[0].final_success is None:
            return {}
        return {
            "final_success_rate": float(np.mean([bool(episode.final_success) for episode in episodes])),
            "mean_return": mean_return(episodes),
        }

    def logged_steps(self) -> Transitions:
        """A flag that is pressed leaps, and that is no reset."""
        return transitions(self.logs(), self.adapter, self.config.offline.jumps or self.measures.of_things)

    def unit_actions(self, actions: np.ndarray) -> np.ndarray:
        given = self.measures
        return unit_actions(actions, given.action_low, given.action_high, given.choices, given.first_choices)

    def training_tasks(self) -> Iterable[int]:
        return self.simulator.met | ({UNRECORDED} if self.config.data else set())

    def why_blocked(self, end: str, place: np.ndarray) -> str:
        return f"the {end} ({', '.join(f'{value:g}' for value in place)}) is inside a wall or too near one"

    def to_store(self) -> Stored:
        """With the tolerance as the success flag has corrected it."""
        measures = self.measures.model_dump() | {"tolerance": self.world.tolerance}
        return Stored(
            self.maze.map if self.maze else None, measures, self.logs if self.config.data else None, self.things
        )

    def shown_episodes(self, policy: Policy) -> list[Episode]:
        return play(self.simulator, policy, self._seeds(min(self.config.gym.test_tasks, 4)))

    def shown_tasks(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each is a whole observation and a goal."""
        raw = self.simulator.resets(self._seeds(4))
        return list(zip(raw.observation, raw.desired, strict=True))

    def draw(self, policy: Policy, history: History, folder: Path) -> list[Path]:
        from subgoal.envs.gym.pictures import Scene, draw_goals
        from subgoal.envs.gym.place_picture import draw_places
        from subgoal.envs.gym.things.pictures import draw_things

        if isinstance(policy, MovePolicy):
            return draw_things(policy, self.shown_tasks(), self._some_logged(), folder)
        episodes = self.shown_episodes(policy)
        if isinstance(policy.planner, PlacePlanner):
            history = history._replace(landmarks=policy.planner.graph.places)
        visited = self.adapter.outward(history.visited, episodes[0].goal)
        landmarks = self.adapter.outward(history.landmarks, episodes[0].goal)
        scene = Scene(self.measures.kept[:2], visited, landmarks)
        files = draw_goals(scene, policy, episodes, history.trees, folder)
        if isinstance(policy.planner, PlacePlanner) and len(policy.planner.graph.costs):
            files += draw_places(scene, policy.planner.graph, self.measures, folder)
        return files

    def film(self, policy: Policy, path: Path) -> None:
        from subgoal.envs.gym.things.pictures import Storyboard

        number, framing = 0, None
        if isinstance(policy, MovePolicy):
            number = int(np.argmax([len(policy.plan(*task).moves) for task in self.shown_tasks()]))
            framing = Storyboard(policy, self._some_logged())
        self.close()  # the simulator may allow only one copy at a time
        record(self.make, policy, self.config.seed_of_test(number), self.step_limit, path, framing)

    def exported(self) -> Exported:
        if self.world.space.context.any():
            raise InputError(f"export does not take tasks that have a context, as {self.config.task} does")
        manifest = {
            "measures": self.measures.model_dump(exclude={"identity", "logs", "usual_start"}) | {"names": []},
            "body": "point",
        }
        return Exported(self.subject.env, self._surroundings, manifest, pose_apart=True)

    def close(self) -> None:
        self._open.close()

    def _some_logged(self) -> np.ndarray:
        seen = self.logs().observations
        return seen[:: len(seen) // 1500 + 1]

    def _seeds(self, count: int) -> list[int]:
        return [self.config.seed_of_test(number) for number in range(count)]

    def _simulator_of(self, subject: Subject, copies: int) -> GymSimulator:
        simulator = GymSimulator(subject, self.adapter, self.world, self.config.gym, self.config.seed, copies)
        self._open.callback(simulator.pool.close)
        return simulator

    def _difference(self, subject: Subject) -> str | None:
        """A run of format 1 knows its environment by name alone, and one that a nameless function made not at all."""
        if self.measures.identity:
            return difference(subject, self.measures.identity)
        env = subject.env.unwrapped
        function = getattr(self._source, "func", self._source)
        names = {
            type(env).__name__,
            env.spec and env.spec.id,
            getattr(function, "__name__", str(function).rpartition(":")[2]),
        }
        known = {self.config.task.rpartition(":")[2].rpartition(".")[2], self.measures.env_id}
        return None if self._source is None or (names & known) - {None} or "<lambda>" in known else "its name differs"

    def _elsewhere(self, source: Source | None) -> GymSimulator:
        """With the tests' options. Another environment keeps its own arguments, step limit and flag of success."""
        config = self.config
        if source:
            config = replace(config, env_kwargs="{}", gym=replace(config.gym, step_limit=None))
        make = replace(Maker.of(source, config) if source else self.make, options=config.test_options)
        subject = Subject(make, config.success_key)
        with closing(subject.copies):
            limit = subject.step_limit or self.step_limit
            findings = examine(subject, Report(), 200, limit, np.random.default_rng(0))
            own = {name: getattr(findings, name) for name in ("flagged", "best_reward", "reward_gap")}
            own |= {"step_limit": limit, "success_keys": subject.trusted, "identity": identity_of(subject, 1)}
        other = GymEnvironment(config, self.measures.model_copy(update=own), source, things=self.things)
        other.make = make
        self._open.callback(other.close)
        return other.simulator
