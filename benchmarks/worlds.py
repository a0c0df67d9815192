"""Two worlds that geometry does not solve. The method was not tuned on them."""

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict


class Drawn(gymnasium.Env):
    """A point in a drawing. It starts on an `s`, and must come within 0.45 of the `middle` of a `g` in 600 steps."""

    drawing = ""
    middle = 0.5, 0.5

    def __init__(self):
        self.cells = np.array([list(row) for row in self.drawing.split()]).T
        place = Box(0, max(self.cells.shape), (2,), np.float64)
        self.observation_space = Dict(
            observation=Box(-99, 99, (3,), np.float64), achieved_goal=place, desired_goal=place
        )
        self.action_space = Box(-1, 1, (2,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position = self.np_random.choice(np.argwhere(self.cells == "s")) + self.np_random.uniform(0.2, 0.8, 2)
        self.goal = self.np_random.choice(np.argwhere(self.cells == "g")) + self.middle
        self.extra = self.steps = 0
        return self.observe(), {}

    def step(self, action):
        self.move(np.clip(action, -1, 1))
        self.steps += 1
        reward = float(self.compute_reward(self.position, self.goal, {}))
        return self.observe(), reward, reward == 0, self.steps >= 600, {"success": reward == 0}

    def compute_reward(self, achieved_goal, desired_goal, info):
        return (np.linalg.norm(achieved_goal - desired_goal, axis=-1) < 0.45) - 1.0

    def slide(self, change, walls="#"):
        for part in np.diag(change):
            if self.at(self.position + part) not in walls:
                self.position = self.position + part

    def at(self, position):
        return self.cells[tuple(position.astype(int))]

    def observe(self):
        return {
            "observation": np.append(self.position, self.extra),
            "achieved_goal": self.position.copy(),
            "desired_goal": self.goal.copy(),
        }


class Lever(Drawn):
    """An air lock. Treading on `+` opens the doors `P` and shuts the doors `M`; `-` does the opposite."""

    drawing = """
    ###############
    #+..#....-#...#
    #...#.....#.g.#
    #.s.P.....#...#
    #.s.#.....M.g.#
    #...#.....#...#
    #######M#######
    #.g.........+.#
    #########P#####
    #.g...g...g...#
    ###############
    """

    def move(self, action):
        shut = "M" if self.extra else "P"
        self.slide(0.2 * action, "#" + shut)
        self.extra = {"+": 1, "-": 0}.get(self.at(self.position), self.extra)


class Ledges(Drawn):
    """Seen from the side. The point falls ever faster, and can climb only on the ladders `H`."""

    middle = 0.5, 0.8

    drawing = """
    ###############
    #.g..H...g..g.#
    #####H#######.#
    #....H........#
    #.g..H....g.H.#
    #.##########H##
    #...........H.#
    #.s..s..s...H.#
    ###############
    """

    def move(self, action):
        height = self.position[1]
        self.extra = 0.2 * action[1] if self.at(self.position) == "H" else min(self.extra + 0.04, 0.4)
        self.slide([0.2 * action[0], self.extra])
        self.extra = self.position[1] - height
