"""Reading files as people save them, and writing files so that a failure loses nothing."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from compas_ci.errors import CompasError

MEGABYTE = 1 << 20
_WESTERN = ("cp1252", "latin_1")
"""What a file that is not Unicode is read as. The second takes any bytes."""


class Decoded(NamedTuple):
    text: str
    """With `\\n` line ends."""
    encoding: str

    @property
    def is_unicode(self) -> bool:
        return self.encoding not in _WESTERN


def decoded(data: bytes) -> Decoded:
    """From UTF-8, UTF-16, UTF-32 or a Western single-byte encoding."""
    from charset_normalizer import from_bytes

    # A grammar's odd characters look like noise, and would get valid UTF-8 taken for something else. So no text
    # is sampled, and the one Unicode form on offer is that which the first bytes show.
    offered = [json.detect_encoding(data).removesuffix("-sig"), *_WESTERN]
    found = from_bytes(data, steps=1, chunk_size=0, cp_isolation=offered, preemptive_behaviour=False)[0]
    text = str(found).replace("\r\n", "\n")
    return Decoded(text if "\n" in text else text.replace("\r", "\n"), found.encoding)


def decode(data: bytes) -> str:
    return decoded(data).text


def read_bytes(path: Path, what: str, limit: int) -> bytes:
    """The file's bytes. `what` names it in errors, and `limit` is in megabytes."""
    try:
        with path.open("rb") as file:
            data = file.read(limit * MEGABYTE + 1)
    except OSError as error:
        raise CompasError(f"Cannot read the {what} {path}: {error.strerror}.") from None
    if len(data) > limit * MEGABYTE:
        raise CompasError(f"The {what} {path} is larger than the limit of {limit} MB.")
    return data


def read_text(path: Path, what: str, limit: int) -> str:
    return decode(read_bytes(path, what, limit))


def parse_json(text: str | bytes, place: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise CompasError(f"{place}:{error.lineno}: not valid JSON: {error.msg}.") from None
    except UnicodeDecodeError:
        raise CompasError(f"{place}: not valid JSON: it is not Unicode.") from None
    except (RecursionError, ValueError):
        raise CompasError(f"{place}: the JSON is nested too deeply or holds too long a number.") from None


def write_atomically(path: Path, content: str | bytes) -> None:
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise CompasError(f"Cannot write {path}: {error.strerror}.") from None


def cache_folder() -> Path:
    """Where loaded specs and compiled subject code are kept. Deleting it only costs time."""
    if chosen := os.environ.get("COMPAS_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "compas-ci"
