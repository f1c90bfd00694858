"""A subject's files as functions and fingerprinted statements. Nothing else reads their syntax trees."""
