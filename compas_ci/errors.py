"""The errors that are meant for the user: each says what is wrong, where, and what to do."""

import difflib
from collections.abc import Iterable


class CompasError(Exception):
    """The job could not be done. The command prints the message and exits with status 2."""


class SpecError(CompasError):
    """A spec cannot be loaded, or its Python fails."""


class NewerFormat(CompasError):
    """A stored file is from a later release. Unlike a damaged one, it must not be replaced or passed over."""


class EmptySlice(CompasError):
    """No input with the asked values exists, or none was found."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to an error message, or nothing if no known word is close."""
    close = difflib.get_close_matches(word, list(known), n=1, cutoff=0.6)
    return f" Did you mean `{close[0]}`?" if close else ""


def check_whole(least: int, **arguments: object) -> None:
    """For a Python caller's numbers. None stands for the default."""
    for name, value in arguments.items():
        if value is not None and (not isinstance(value, int) or value < least):
            raise CompasError(f"`{name}` must be a whole number, {least} or more, not {value!r}.")
