"""Differential testing: the same inputs through several implementations."""
