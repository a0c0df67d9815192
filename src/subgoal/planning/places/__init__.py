"""Planning on what happened: a directed graph over places, for an environment that has no map."""
