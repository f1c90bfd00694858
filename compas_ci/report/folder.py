"""The files that a run leaves in its output folder."""

from pathlib import Path

from compas_ci.errors import CompasError
from compas_ci.files import write_atomically
from compas_ci.model.result import Result
from compas_ci.report.markdown import comment

_WRITERS = {"comment.md": comment, "result.json": Result.to_json}


def clear_reports(out: Path) -> None:
    """A run that cannot finish must not leave an earlier verdict standing."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        for name in _WRITERS:
            (out / name).unlink(missing_ok=True)
    except OSError as error:
        raise CompasError(f"Cannot write to {out}: {error.strerror}.") from None


def write_reports(result: Result, out: Path) -> None:
    for name, render in _WRITERS.items():
        write_atomically(out / name, render(result))
