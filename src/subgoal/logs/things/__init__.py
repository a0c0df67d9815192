"""Finds in logs what the robot can move, and its moves."""
