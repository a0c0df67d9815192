"""Reads logged episodes, and says what is in them."""
