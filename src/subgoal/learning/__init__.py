"""Losses and updates, in JAX, for the agents, the cost models and the planners."""
