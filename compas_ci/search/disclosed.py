"""An output folder gets published, so what an earlier run disclosed must leave it before a run that withholds."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from compas_ci.errors import CompasError
from compas_ci.files import cache_folder
from compas_ci.findings.storage import Stored, read_finding


def _may_be_secret(stored: Stored) -> bool:
    finding = stored.finding
    if finding.sensitive is not None:
        return finding.sensitive
    # Nothing says how the base fared, so a failure is safe to show only if the base returned a result.
    return not finding.new or (finding.kind.is_failure and not stored.expected and not finding.is_load_failure)


def _is_disclosed(folder: Path) -> bool:
    try:
        return _may_be_secret(read_finding(folder)[0])
    except CompasError:
        return False  # It is no finding of ours.


def _set_aside(out: Path) -> tuple[str, ...]:
    folders = [path.parent for path in sorted(out.glob("findings/*/finding.json")) if _is_disclosed(path.parent)]
    if not folders:
        return ()
    home = cache_folder() / "disclosed"
    try:
        home.mkdir(parents=True, exist_ok=True)
        target = tempfile.mkdtemp(prefix="findings-", dir=home)
        for folder in folders:
            shutil.move(folder, target)
    except OSError as error:
        raise CompasError(f"Cannot move disclosed findings from {out} to {home}: {error.strerror}.") from None
    return (f"The findings that an earlier run disclosed were moved out of the output folder, to `{target}`.",)


@contextmanager
def without_disclosed(out: Path, discloses: bool = False) -> Iterator[tuple[str, ...]]:
    """Gives the note that tells where they went. If the work ends in an error, that tells it."""
    notes = () if discloses else _set_aside(out)
    try:
        yield notes
    except CompasError as error:
        if not notes:
            raise
        raise CompasError("\n".join([str(error), *notes])) from None
