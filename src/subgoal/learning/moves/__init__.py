"""Learns the skill that makes a move, and the rules of what can be moved where."""
