"""A Gymnasium environment, or logs, whose goals are arrangements of things."""
