"""Losses and updates, in JAX, for the agent, the cost models and the planners."""
