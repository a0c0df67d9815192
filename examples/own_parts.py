"""A cost model, a planner and a whole method of your own, in plain NumPy.

subgoal train maze-point --cost.kind own_parts:Pace --planner.kind own_parts:Detour
subgoal train maze-point --method own_parts:Inverse
"""

import numpy as np


class Pace:
    """Distance, times the steps that the agent has lately needed for each unit of it."""

    def __init__(self, world):
        self.space = world.space

    def init(self, rng):
        return {"pace": np.array(1.0)}

    def learn(self, state, attempts, rng):
        covered = self.space.distance(attempts.pose, attempts.end)
        return {"pace": attempts.steps.sum() / max(covered.sum(), 1.0)}

    def cost(self, state, start, end):
        return state["pace"] * self.space.distance(start, end)


class Detour:
    """Goes by way of the one visited pose that makes the task cheapest."""

    def __init__(self, world, places=100):
        self.size, self.places = world.space.size, places

    def init(self, rng):
        return {"poses": np.zeros((0, self.size), np.float32)}

    def learn(self, state, cost, tasks, experience, rng):
        return {"poses": rng.permutation(experience.poses)[: self.places]}

    def plan(self, state, cost, start, goal):
        middles = np.vstack([state["poses"], (start + goal) / 2])
        starts, goals = np.broadcast_to(start, middles.shape), np.broadcast_to(goal, middles.shape)
        costs = cost(starts, middles) ** 2 + cost(middles, goals) ** 2
        return middles[[costs.argmin()]] if np.isfinite(costs).any() else None


class Inverse:
    """Fits the action that makes a move by least squares, and asks it for a move straight at the goal."""

    def __init__(self, world):
        self.space, self.actions = world.space, world.actions

    def init(self, rng):
        gain = np.zeros((self.space.size, self.actions))
        return {"gain": gain, "products": gain, "squares": 1e-6 * np.eye(self.space.size)}

    def learn(self, state, steps, rng):
        moves = self.space.offset(steps.pose, steps.next_pose)
        squares = state["squares"] + moves.T @ moves
        products = state["products"] + moves.T @ steps.action
        return {"gain": np.linalg.solve(squares, products), "products": products, "squares": squares}

    def act(self, state, seen, noise):
        action = self.space.offset(seen.pose, self.space.completed(seen.goal, seen.pose)) @ state["gain"]
        return action / np.maximum(abs(action).max(1, keepdims=True), 1) + 0.5 * noise
