"""Running the subject's code in worker processes."""
