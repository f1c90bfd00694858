"""A program as a harness: its exit status, signal and output are the outcome."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable
from typing import Any

LONGEST_OUTPUT = 16 << 20


class Refused(Exception):
    """The program exited with a status other than 0."""


class Died(Exception):
    """The program was ended by a signal or a sanitizer; the first argument names it."""


def _argument(value: object) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def command_harness(command: list[str], scratch: str) -> Callable[..., Any]:
    """`{file}` stands for the input, which is otherwise standard input; `{name}` for an option."""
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
            stdout.seek(0)
            stderr.seek(0)
            output = stdout.read(LONGEST_OUTPUT).replace(os.fsencode(path), b"{file}")
            complaint = stderr.read(1 << 16).decode("utf-8", "replace").replace(path, "{file}").strip()
        if status and (found := re.search(r"(?:ERROR|SUMMARY): (\w+Sanitizer): ([\w-]+)", complaint)):
            raise Died(found[2], f"reported by {found[1]}")
        if status < 0:
            raise Died(signal_name(-status), complaint[-200:])
        if status:
            raise Refused(f"exit status {status}: {complaint[-200:]}")
        return output

    return run


def signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"
