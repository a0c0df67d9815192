"""The failures that reach users as one line."""


class InputError(ValueError):
    """A setting, file or argument cannot be used. The command exits with 2."""


class RunError(RuntimeError):
    """A run could not go on. Its last checkpoint still stands. The command exits with 1."""


class SimulatorError(RunError):
    """An outside simulator failed. What was learned is sound, so the loop saves it."""
