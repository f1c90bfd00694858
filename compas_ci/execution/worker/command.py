"""A program as a harness: its exit status, signal and output are the outcome."""

import hashlib
import mmap
import os
import re
import signal
from collections.abc import Callable
from contextlib import nullcontext
from typing import IO, Any

_KEPT_OUTPUT = 16 << 20
"""Of more output than this, the rest is compared by its digest."""
_KEPT_COMPLAINT = 1 << 16
AFTER_PRINTING = ", after printing: "
"""Leads to the last line of standard output, where a program that refused said nothing else."""
_LONGEST_MESSAGE = 250

_SANITIZER = re.compile(rb"(?:ERROR|SUMMARY): (\w+Sanitizer): ([\w-]+)")
_SANITIZER_THAT_WENT_ON = re.compile(rb"^(?:==\d+== ?ERROR|SUMMARY): (\w+Sanitizer): ([\w-]+)", re.M)
_UNDEFINED = re.compile(rb"(?:\S:\d+:\d+|\.\w+:\d+|<unknown>): runtime error: (.*)")
_PANICS = {
    101: re.compile(rb"^thread '.*'(?: \(\d+\))? (?P<name>panic)ked at (?P<said>.*\n?.*)", re.M),
    2: re.compile(rb"^(?P<name>panic|fatal error): (?P<said>.*)(?=(?:\n.*){1,200}?\ngoroutine \d+ )", re.M),
    1: re.compile(
        rb'^Exception in thread ".*" java\.lang\.(?P<name>\w*IndexOutOfBoundsException|(?:NullPointer|ClassCast'
        rb"|Arithmetic|NegativeArraySize)Exception|(?:StackOverflow|OutOfMemory|Assertion)Error)\b:? ?(?P<said>.*)",
        re.M,
    ),
}
"""By exit status, how Rust, Go and Java end on a fault. Java's other exceptions are how its parsers refuse."""
_FAULTS = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGTRAP, signal.SIGKILL)
_SHELL_SIGNAL = 128
"""A shell whose program is ended by a signal exits with that number added to this."""


class Refused(Exception):
    """The program exited with a status other than 0."""


class Died(Exception):
    """The program was ended by a signal, a sanitizer or a panic; the first argument names it."""


def _argument(value: object) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _text(data: bytes) -> str:
    return data.decode("utf-8", "replace").strip()


def _death(status: int, said: bytes | mmap.mmap) -> tuple[str, str] | None:
    """The name and the message of a crash, by the exit status and all of standard error."""
    if found := (_SANITIZER if status else _SANITIZER_THAT_WENT_ON).search(said):
        return _text(found[2]), f"reported by {_text(found[1])}"
    if status < 0:
        return signal_name(-status), _text(said[-_KEPT_COMPLAINT:])
    if found := _UNDEFINED.search(said):
        return "undefined-behavior", f"reported by UndefinedBehaviorSanitizer: {_text(found[1])[:200]}"
    if status in _PANICS and (found := _PANICS[status].search(said)):
        return _text(found["name"]), " ".join(_text(found["said"]).split())[:200]
    if status - _SHELL_SIGNAL in _FAULTS:
        return signal_name(status - _SHELL_SIGNAL), _text(said[-_KEPT_COMPLAINT:])
    return None


def _last_line(stdout: IO[bytes], path: str) -> str:
    stdout.seek(max(os.fstat(stdout.fileno()).st_size - _KEPT_COMPLAINT, 0))
    return _text(stdout.read()).replace(path, "{file}").rpartition("\n")[2][:200]


def _check(status: int, stdout: IO[bytes], stderr: IO[bytes], path: str) -> None:
    """Raises `Died` or `Refused`, unless the program accepted the input."""
    is_empty = not os.fstat(stderr.fileno()).st_size
    with nullcontext(b"") if is_empty else mmap.mmap(stderr.fileno(), 0, access=mmap.ACCESS_READ) as said:
        death = _death(status, said)
        complaint = _text(said[:_KEPT_COMPLAINT]).replace(path, "{file}")
    if death:
        raise Died(death[0], death[1].replace(path, "{file}")[-_LONGEST_MESSAGE:])
    if status and not complaint and (printed := _last_line(stdout, path)):
        raise Refused(f"exit status {status}{AFTER_PRINTING}{printed}")
    if status:
        raise Refused(f"exit status {status}: {complaint[-200:]}")


def _output(stdout: IO[bytes], path: str) -> bytes:
    stdout.seek(0)
    output = stdout.read(_KEPT_OUTPUT).replace(os.fsencode(path), b"{file}")
    if stdout.tell() == os.fstat(stdout.fileno()).st_size:
        return output
    rest = hashlib.sha256()
    while line := stdout.readline(_KEPT_OUTPUT):
        rest.update(line.replace(os.fsencode(path), b"{file}"))
    return output + rest.digest()


def command_harness(command: list[str], scratch: str) -> Callable[..., Any]:
    """`{file}` stands for the input, which is otherwise standard input; `{name}` for an option."""
    import shutil  # Late, since these would slow each fork of a Python harness.
    import subprocess
    import tempfile

    if not shutil.which(command[0]):
        raise FileNotFoundError(f"there is no program `{command[0]}`")
    path = os.path.join(scratch, "input")

    def run(data: bytes, **options: object) -> bytes:
        with open(path, "wb") as file:
            file.write(data)
        words = {"{file}": path} | {f"{{{name}}}": _argument(value) for name, value in options.items()}
        filled = (re.sub(r"\{[\w.-]+\}", lambda found: words.get(found[0], found[0]), word) for word in command)
        arguments = [word for word, written in zip(filled, command, strict=True) if word or not written]
        with open(path, "rb") as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            status = subprocess.call(arguments, stdin=stdin, stdout=stdout, stderr=stderr)
            _check(status, stdout, stderr, path)
            return _output(stdout, path)

    return run


def signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"
