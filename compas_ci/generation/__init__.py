"""From a slice to labelled inputs, valid or mutated."""
