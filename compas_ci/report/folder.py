"""The files that a run leaves in its output folder."""

from pathlib import Path

from compas_ci.errors import CompasError
from compas_ci.files import write_atomically
from compas_ci.model.result import Result
from compas_ci.report.junit import junit
from compas_ci.report.markdown import comment
from compas_ci.report.sarif import sarif

_NAMES = ("comment.md", "result.sarif", "junit.xml", "result.json")
"""The result comes last: where it is, so are the others."""


def clear_reports(out: Path, create: bool = True) -> None:
    """A run that cannot finish must not leave an earlier verdict standing."""
    try:
        if create and not out.exists():
            out.mkdir(parents=True)
            (out / ".gitignore").write_text("*\n")  # Or its files would count as part of the next change.
        for name in _NAMES:
            (out / name).unlink(missing_ok=True)
    except OSError as error:
        raise CompasError(f"Cannot write to {out}: {error.strerror}.") from None


def prefix_of(folder: Path) -> str:
    """A folder's path from the top of its repository, found without starting git. With no repository, from here."""
    folder = folder.resolve()
    top = next((above for above in (folder, *folder.parents) if (above / ".git").exists()), Path.cwd())
    return folder.relative_to(top).as_posix() if folder.is_relative_to(top) else "."


def write_reports(result: Result, out: Path, root: Path | None = None) -> None:
    """`root` is the config's folder: a result's paths start there, and SARIF's at the repository's top."""
    texts = (comment(result), sarif(result, prefix_of(root) if root else "."), junit(result), result.to_json())
    for name, text in zip(_NAMES, texts, strict=True):
        write_atomically(out / name, text)
