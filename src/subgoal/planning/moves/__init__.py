"""Plans whose sub-goals are arrangements of things, one move apart."""
