"""Fandango specs: loading, their Python, their `where` clauses, export."""
