"""Tables on which a hand with a magnet moves pucks. They simulate in microseconds.

`python benchmarks/tabletop.py Sort-v0 200 sort.npz` writes 200 episodes of aimless play, in OGBench's layout.
"""

from pathlib import Path

import gymnasium
import numpy as np
import tyro
from gymnasium.spaces import Box, Dict

SIDE, SPEED, REACH, APART, NEAR = 6.0, 0.25, 0.35, 0.8, 0.38
STEPS = 500


class Sort(gymnasium.Env):
    """Three pucks change places, and none may lie on another. One that is let go where it may not lie slips back.

    The observation is the hand's x, y and grip, and then each puck's x and y. The goal is the pucks' places.
    """

    pucks = 3

    def __init__(self, pucks=None):
        self.pucks = pucks or self.pucks
        self.reset(seed=0)
        self.observation_space = Dict(
            {key: Box(-SIDE, 2 * SIDE, value.shape, float) for key, value in self.observe().items()}
        )
        self.action_space = Box(-1, 1, (3,), np.float32)

    def may_lift(self, puck):
        return True

    def may_lie(self, puck, place):
        return (np.linalg.norm(np.delete(self.places, puck, 0) - place, axis=1) > APART).all()

    def somewhere(self, puck):
        """Where play tries to take a puck."""
        return self.np_random.uniform(0.5, SIDE - 0.5, 2)

    def scatter(self):
        self.places = np.full((self.pucks, 2), -9.0)
        for puck in range(self.pucks):
            while not self.may_lie(puck, place := self.somewhere(puck)):
                pass
            self.places[puck] = place
        return self.places.copy()

    def task(self):
        """Lays the pucks out, and returns the goal."""
        return np.roll(self.scatter(), self.np_random.integers(1, self.pucks), 0)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.goal = self.task()
        self.hand = self.np_random.uniform(0.5, SIDE - 0.5, 2)
        self.grip, self.held = -1.0, None
        return self.observe(), {}

    def achieved(self):
        return self.places.flatten()

    def observe(self):
        seen = np.concatenate([self.hand, [self.grip], self.achieved()])
        return {"observation": seen, "achieved_goal": self.achieved(), "desired_goal": self.goal.flatten()}

    def step(self, action):
        action = np.clip(action, -1, 1)
        self.hand = (self.hand + SPEED * action[:2]).clip(0, SIDE)
        self.grip, before = float(np.clip(self.grip + action[2], -1, 1)), self.grip
        self.handle(closing=before <= 0 < self.grip)
        seen = self.observe()
        reward = self.compute_reward(seen["achieved_goal"], seen["desired_goal"], {})
        return seen, reward, False, False, {"success": bool(reward == 0 and self.held is None)}

    def handle(self, closing):
        if self.held is None and self.grip > 0:
            away = np.linalg.norm(self.places - self.hand, axis=1)
            if away.min() < REACH and self.may_lift(puck := int(away.argmin())):
                self.held, self.origin = puck, self.places[puck].copy()
        if self.held is not None:
            self.places[self.held] = self.hand
            if self.grip <= 0:
                self.places[self.held] = self.hand if self.may_lie(self.held, self.hand) else self.origin
                self.held = None

    def compute_reward(self, achieved, desired, info):
        offsets = achieved - desired
        pucks, rest = offsets[..., : 2 * self.pucks], offsets[..., 2 * self.pucks :]
        away = np.linalg.norm(pucks.reshape(*pucks.shape[:-1], -1, 2), axis=-1)
        return ((away < NEAR).all(-1) & (abs(rest) < 0.5).all(-1)) - 1.0

    def errand(self):
        """Yields the actions of one allowed move at random, without noise."""
        while True:
            puck = self.np_random.integers(self.pucks)
            target = self.somewhere(puck)
            if self.may_lift(puck) and self.may_lie(puck, target) and np.linalg.norm(target - self.places[puck]) >= 1:
                break
        while self.held is None:
            yield self.towards(self.places[puck], -1, 1)
        while self.held is not None:
            yield self.towards(target, 1, -1)

    def towards(self, place, grip, grip_there):
        way = place - self.hand
        return np.append(
            way / max(1.5 * SPEED, np.linalg.norm(way)), grip_there if np.linalg.norm(way) < 0.15 else grip
        )


class Hanoi(Sort):
    """Each disc has a lane of its own, and three pegs cross the lanes. The small disc is the first."""

    def pegs(self):
        return (self.places[:, 0] // 2).clip(0, 2)

    def may_lift(self, puck):
        return self.pegs()[puck] not in self.pegs()[:puck]

    def may_lie(self, puck, place):
        peg = min(place[0] // 2, 2)
        return np.linalg.norm(place - (1 + 2 * peg, 1 + 2 * puck)) < 0.6 and peg not in self.pegs()[:puck]

    def somewhere(self, puck):
        return np.array([1 + 2 * self.np_random.integers(3), 1.0 + 2 * puck])

    def task(self):
        self.places, goal = (np.array([self.somewhere(puck) for puck in range(self.pucks)]) for _ in range(2))
        return goal if (goal != self.places).any() else self.task()


class Gate(Sort):
    """Two pucks cross the table's middle only while a gate is open. A button in a corner opens and shuts it."""

    pucks = 2
    button = np.array([0.4, 0.4])

    def somewhere(self, puck):
        return self.np_random.uniform((0.5, 1.3), SIDE - 0.5)

    def may_lie(self, puck, place):
        source = self.origin if self.held is not None else self.places[puck]
        crosses = source[0] > 0 and (source[0] < SIDE / 2) != (place[0] < SIDE / 2)
        return super().may_lie(puck, place) and (self.open or not crosses)

    def task(self):
        self.held, self.open = None, self.np_random.integers(2)
        goal = np.append(self.scatter(), self.np_random.integers(2))
        self.scatter()
        return goal

    def achieved(self):
        return np.append(self.places, self.open)

    def handle(self, closing):
        self.open ^= bool(closing and self.held is None and np.linalg.norm(self.hand - self.button) < REACH)
        super().handle(closing)

    def errand(self):
        if self.np_random.random() < 0.7:
            yield from super().errand()
        else:
            was = self.open
            while self.open == was:
                yield self.towards(self.button, -1, 1 if self.grip <= 0 else -1)


class Push(Sort):
    """The magnet is gone. The hand pushes two pucks along, or passes over them if its grip is negative."""

    pucks = 2
    touch = 0.4

    def somewhere(self, puck):
        return self.np_random.uniform(1, SIDE - 1, 2)

    def task(self):
        goal = self.scatter()
        self.scatter()
        return goal

    def handle(self, closing):
        offsets = self.places - self.hand
        away = np.linalg.norm(offsets, axis=1, keepdims=True)
        self.places += offsets / away * np.maximum(self.touch - away, 0) * (self.grip > 0)

    def errand(self):
        puck = self.np_random.integers(self.pucks)
        target = self.somewhere(puck)
        for _ in range(100):
            way = target - self.places[puck]
            if np.linalg.norm(way) < 0.12:
                break
            way /= np.linalg.norm(way)
            behind = self.places[puck] - self.touch * way
            lined_up = np.linalg.norm(behind - self.hand) < 0.25
            yield np.append(
                self.towards(behind + 0.15 * way * lined_up, 0, 0)[:2] * (1.5 if lined_up else 1), 1 if lined_up else -1
            )


def play(env, episodes, seed=0):
    """One errand after another, by a shaky hand, with no goal in mind."""
    table, rows = env.unwrapped, []
    env.reset(seed=seed)
    for _ in range(episodes):
        seen, errand = env.reset()[0], iter(())
        for step in range(STEPS + 1):
            while (action := next(errand, None)) is None:
                errand = table.errand()
            action = (action + table.np_random.normal(0, 0.15, 3)).clip(-1, 1)
            rows.append((seen["observation"], action, step == STEPS))
            seen = table.step(action)[0]
    observations, actions, terminals = map(np.array, zip(*rows, strict=True))
    return {"observations": np.float32(observations), "actions": np.float32(actions), "terminals": terminals}


def write(table: str, episodes: int, out: Path, /, seed: int = 0) -> Path:
    np.savez(out, **play(gymnasium.make(table), episodes, seed))
    return out


for kind in Sort, Hanoi, Gate, Push:
    if f"{kind.__name__}-v0" not in gymnasium.registry:
        gymnasium.register(f"{kind.__name__}-v0", kind, max_episode_steps=STEPS)

if __name__ == "__main__":
    tyro.cli(write)
