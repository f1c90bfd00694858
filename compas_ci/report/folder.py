"""The files that a run leaves in its output folder. The folder may be the user's, so ours are known by content."""

import json
import re
from dataclasses import replace
from pathlib import Path

from compas_ci.errors import CompasError
from compas_ci.files import read_bytes, write_atomically
from compas_ci.model.result import RESULT_LIMIT_MB, Result
from compas_ci.report.junit import junit
from compas_ci.report.markdown import comment
from compas_ci.report.sarif import TOOL, sarif

RESULT, _COMMENT, _SARIF, _JUNIT = "result.json", "comment.md", "result.sarif", "junit.xml"
_BESIDE = "compas-"
"""Goes before the name of a report whose own name is taken."""
_OPENINGS = {
    _COMMENT: re.compile(rf"### \S+ {TOOL}: "),
    _JUNIT: re.compile(rf'<\?xml [^>]*>\s*<testsuites name="{TOOL}"'),
}
"""Every release begins these files so."""


def _has_our_content(name: str, data: bytes) -> bool:
    if name in _OPENINGS:
        return bool(_OPENINGS[name].match(data.decode()))
    stored = json.loads(data)
    if name == _SARIF:
        return {run["tool"]["driver"]["name"] for run in stored["runs"]} == {TOOL}
    return {"format", "verdict", "subjects"} <= set(stored.keys())


def _is_ours(path: Path) -> bool:
    try:
        name = path.name.removeprefix(_BESIDE)
        return path.is_file() and _has_our_content(name, read_bytes(path, "report", RESULT_LIMIT_MB))
    except (CompasError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return False


def _is_taken(path: Path) -> bool:
    return (path.exists() or path.is_symlink()) and not _is_ours(path)


def _place(out: Path, name: str) -> Path:
    """Other commands look for the result by its name, so that one cannot make way."""
    choices = [out / name] if name == RESULT else [out / name, out / f"{_BESIDE}{name}"]
    for path in choices:
        if not _is_taken(path):
            return path
    raise CompasError(f"{choices[-1]} is not a file of Compás CI, and would be lost. Move it, or give another --out.")


def _places(out: Path) -> dict[str, Path]:
    """The result comes last: where it is, so are the others."""
    return {name: _place(out, name) for name in (_COMMENT, _SARIF, _JUNIT, RESULT)}


def discard_reports(out: Path) -> None:
    """A run that cannot finish must not leave an earlier verdict standing."""
    paths = [out / RESULT, *(out / f"{lead}{name}" for name in (_COMMENT, _SARIF, _JUNIT) for lead in ("", _BESIDE))]
    try:
        for path in filter(_is_ours, paths):
            path.unlink()
    except OSError as error:
        raise CompasError(f"Cannot write to {out}: {error.strerror}.") from None


def clear_reports(out: Path) -> None:
    """Makes the folder ready, and refuses it before any work if the reports would find no room."""
    discard_reports(out)
    try:
        if not out.exists():
            out.mkdir(parents=True)
            (out / ".gitignore").write_text("*\n")  # Or its files would count as part of the next change.
        elif not out.is_dir():
            raise CompasError(f"Cannot write to {out}: it is not a folder.")
        _places(out)
    except OSError as error:
        raise CompasError(f"Cannot write to {out}: {error.strerror}.") from None


def _top(folder: Path) -> Path:
    """The top of a folder's repository, found without starting git. With no repository, here."""
    return next((above for above in (folder, *folder.parents) if (above / ".git").exists()), Path.cwd())


def prefix_of(folder: Path) -> str:
    """A folder's path from the top of its repository."""
    folder = folder.resolve()
    top = _top(folder)
    return folder.relative_to(top).as_posix() if folder.is_relative_to(top) else "."


def as_typed(out: Path) -> str:
    """From here, if it lies below."""
    return (out.relative_to(Path.cwd()) if out.is_relative_to(Path.cwd()) else out).as_posix()


def write_reports(result: Result, out: Path, root: Path | None = None, read_at: str | None = None) -> Result:
    """Returns the result as written.

    `root` is the config's folder, where a result's paths start. `read_at` is where a reader has `out`, if elsewhere.
    """
    places = _places(out)
    moved = [
        f"The output folder has another `{name}`, so ours is `{path.name}`."
        for name, path in places.items()
        if path.name != name
    ]
    result = replace(result, notes=tuple(dict.fromkeys([*result.notes, *moved])))
    folder = read_at or as_typed(out)
    texts = {
        _COMMENT: comment(result, folder),
        _SARIF: sarif(result, prefix_of(root), _top(root.resolve()), folder) if root else sarif(result, out=folder),
        _JUNIT: junit(result, folder),
        RESULT: result.to_json(),
    }
    for name, path in places.items():
        write_atomically(path, texts[name])
    return result
