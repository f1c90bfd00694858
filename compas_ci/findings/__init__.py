"""From differing outcomes to confirmed, reduced findings."""
