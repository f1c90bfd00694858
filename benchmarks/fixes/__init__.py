"""Real fixes taken back, in libraries that have tests and no spec."""
