"""Occupancy grids: where they come from, what can be measured on them, and a body's collision query."""
