"""Planners and cost models as they are used. Nothing here imports JAX; `learning` trains them."""
