"""A run: from settings to a config, the loop, the scores and the folder."""
