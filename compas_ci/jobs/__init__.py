"""The jobs: the only place where the stages are put together."""
