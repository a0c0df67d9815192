"""A point, a rigid body or a snake that slides through a maze."""
