"""Follows plans and acts. Nothing here imports JAX."""
