"""From git and diffs to changed statements."""
