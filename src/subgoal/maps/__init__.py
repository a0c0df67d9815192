"""Occupancy grids: where they come from, and what can be measured on them."""
