"""Brings what earlier releases stored up to date, as it is read."""
