"""Building a map, and asking it questions."""
