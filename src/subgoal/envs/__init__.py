"""The maze benchmark: robots, tasks and simulators."""
