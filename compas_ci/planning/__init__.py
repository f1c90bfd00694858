"""From a change and a map to a plan."""
