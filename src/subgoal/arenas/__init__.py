"""An arena is a run's environment: what a method is told of it, its simulator and its tests."""
