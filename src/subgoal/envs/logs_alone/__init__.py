"""Logs with no environment."""
