"""A result, written for people and for other tools."""
