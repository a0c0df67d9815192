"""Collects and stores what the robots do."""
