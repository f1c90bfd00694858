"""Setting a repository up with a first config, harness and workflows. No file is overwritten."""

from dataclasses import dataclass
from pathlib import Path

from compas_ci.changes.git import Repository
from compas_ci.config import FILE_NAME
from compas_ci.errors import CompasError
from compas_ci.files import write_atomically
from compas_ci.github.workflows import workflow_files
from compas_ci.scaffold.guessing import install_command
from compas_ci.scaffold.starter import Starter, starter


@dataclass(frozen=True)
class SetUp:
    written: dict[Path, bool]
    """For each file, whether it is new."""
    steps: list[str]
    """What the user should do next."""


def _top_folder(root: Path) -> Path:
    try:
        return Repository(root).top
    except CompasError:
        return root


def set_up(root: Path, spec: str | None) -> SetUp:
    config = root / FILE_NAME
    start = Starter({config: ""}, []) if config.exists() else starter(root, spec)
    top = _top_folder(root)
    workflows = {top / name: text for name, text in workflow_files(install_command(root)).items()}
    files = start.files | workflows
    written = {path: not path.exists() for path in files}
    for path, text in files.items():
        if written[path]:
            write_atomically(path, text)
    steps = list(start.steps)
    if top != root:
        steps.append(f"In the workflows, give the action `config: {config.relative_to(top)}`.")
    return SetUp(written, steps)
