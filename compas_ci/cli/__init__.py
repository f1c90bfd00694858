"""The `compas` command."""
