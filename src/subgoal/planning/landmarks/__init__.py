"""Planning over landmarks: poses that a map says are free, or that robots have visited."""
