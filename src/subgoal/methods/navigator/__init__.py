"""Trains the navigator: an agent that steers on any map, and the prices that its routes are planned by."""
