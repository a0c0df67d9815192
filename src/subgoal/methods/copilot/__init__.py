"""CO-PILOT, and its curricula."""
