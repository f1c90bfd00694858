"""Running a plan on base and head: which inputs, how many, and what came of them."""
