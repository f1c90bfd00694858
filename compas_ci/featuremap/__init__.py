"""The map from each statement of a parser to the values that lead there."""
