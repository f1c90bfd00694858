"""How long work tells whoever started it how far it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Is told a task's name, how much of it is done, and how much there is: 0 if that is not known."""
PROGRESS_TO_STDOUT = "_COMPAS_PROGRESS_TO_STDOUT"
"""A variable that the action sets. It holds standard error back, to report it if the job fails."""


def silent(_task: str, _done: int, _total: int) -> None:
    """The `Progress` of a caller that does not watch."""
