"""`maze-drive`: a round robot on two wheels, with a laser."""
