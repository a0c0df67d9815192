"""Drives a wheeled robot on any map, by its pose and laser. It needs only NumPy, and is what an export runs."""
