"""Reading files as people save them, and writing files so that a failure loses nothing."""

import codecs
import contextlib
import json
import os
from pathlib import Path
from typing import Any

from compas_ci.errors import CompasError

MEGABYTE = 1 << 20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(data: bytes) -> str:
    """Text with `\\n` line ends, from UTF-8, UTF-16 or a Western single-byte encoding."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8")
    if encoding == "utf-8" and len(data) > 3 and (data[0:4:2] == b"\0\0") != (data[1:4:2] == b"\0\0"):
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        try:
            text = data.decode("cp1252")
        except UnicodeDecodeError:
            text = data.decode("latin-1")
    text = text.replace("\r\n", "\n")
    return text if "\n" in text else text.replace("\r", "\n")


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


def parse_json(text: str, place: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise CompasError(f"{place}:{error.lineno}: not valid JSON: {error.msg}.") from None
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
