"""Gymnasium environments, which are stepped from Python and tell us only what their contract promises."""
