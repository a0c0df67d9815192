"""Training methods, each put together from learners, planners and a curriculum."""
