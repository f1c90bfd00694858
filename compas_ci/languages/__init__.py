"""Python files as functions and fingerprinted statements."""
