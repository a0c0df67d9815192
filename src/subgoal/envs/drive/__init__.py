"""`maze-drive`: a robot on two wheels, with a laser."""
