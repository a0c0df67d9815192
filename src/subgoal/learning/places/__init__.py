"""Learns places, what the ways between them cost, and the planner network over them."""
