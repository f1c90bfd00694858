"""Setting a project up with a first config, harness and workflows. No file is overwritten."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from compas_ci.changes.git import GitMissing, NoRepository, Repository
from compas_ci.config import FILE_NAME, load_config
from compas_ci.errors import CompasError
from compas_ci.execution.layout import relative
from compas_ci.files import write_atomically
from compas_ci.github.workflows import workflow_files, workflow_using
from compas_ci.progress import Progress, silent
from compas_ci.scaffold.environment import NATIVE_ENVIRONMENT, environment
from compas_ci.scaffold.native import fuzzed_tree, native_starter
from compas_ci.scaffold.package import files_of, main_package
from compas_ci.scaffold.starter import spec_reference, starter
from compas_ci.scaffold.texts import HARNESS_FILE
from compas_ci.spec.locate import spec_path


@dataclass(frozen=True)
class SetUp:
    written: dict[Path, bool]
    """For each file, whether it is new."""
    report: list[str]
    """What was guessed and why, and what the user should do next."""


def _repository(root: Path) -> Repository | None:
    try:
        return Repository(root)
    except (NoRepository, GitMissing):
        return None


def _require_in_config(root: Path, spec: str) -> None:
    used = {spec_path(subject.spec, root) for subject in load_config(root).subjects.values() if subject.spec}
    if spec_path(spec, root) not in used:
        raise CompasError(
            f"{FILE_NAME} is already here and does not use `{spec}`, so nothing was written. Set `spec: {spec}` there,"
            f" or add a subject with it. To start anew, delete {FILE_NAME} and {HARNESS_FILE}, and run this again."
        )


def _ignored(repository: Repository | None, paths: Iterable[Path]) -> list[str]:
    """A pattern such as `.*` would keep our folder out of the commit."""
    names = [str(path) for path in paths if repository and repository.attempt("check-ignore", "--", str(path))]
    return [f"Git ignores {os.path.relpath(name)}: add an exception to .gitignore." for name in names]


def _submodules(repository: Repository | None, folders: Sequence[Path]) -> list[Path]:
    """Those in the folders, which a workflow must check out too."""
    if not repository:
        return []
    listed = repository.attempt("config", "-z", "-f", str(repository.top / ".gitmodules"), "--get-regexp", r"\.path$")
    paths = [repository.top / entry.partition("\n")[2] for entry in (listed or "").split("\0") if entry]
    return [path for path in paths if any(path.is_relative_to(folder) for folder in folders)]


def _write_new(files: dict[Path, str]) -> dict[Path, bool]:
    written = {path: not os.path.lexists(path) for path in files}
    for path, text in files.items():
        if written[path]:
            write_atomically(path, text)
    return written


def set_up(root: Path, argument: str | None, progress: Progress = silent) -> SetUp:
    """`argument` is a bundled format or a spec's file."""
    spec = spec_reference(root, argument) if argument else None
    config = root / FILE_NAME
    repository = _repository(root)
    top = repository.top if repository else root
    package = main_package(root)
    fuzzed = fuzzed_tree(root, package.value if package else None)
    code = files_of(package.value) if package else []
    files = {config: ""}
    report = []
    used = [package.value.relative_to(root).as_posix()] if package else []
    if not os.path.lexists(config):
        start = native_starter(root, fuzzed, spec) if fuzzed else starter(root, package, spec, progress)
        files = dict(start.files)
        report += start.report
        code.append(start.harness)
        used += start.tests
    elif spec:
        _require_in_config(root, spec)
    folder = relative(root, top)
    submodules = _submodules(repository, [root / entry for entry in used])
    report += [
        f"The submodule {relative(path, root)} is empty. For its samples, run `git submodule update --init`."
        for path in submodules
        if path.is_dir() and not any(path.iterdir())
    ]
    if own := workflow_using(top, folder):
        report.append(f"Wrote no workflows, because {os.path.relpath(own)} already runs this config.")
    else:
        needs = NATIVE_ENVIRONMENT if fuzzed else environment(root, package.value if package else None, code)
        texts = workflow_files(needs.install, needs.python, folder, bool(submodules))
        workflows = {top / name: text for name, text in texts.items()}
        files |= workflows
        if not all(map(os.path.lexists, workflows)):
            report += needs.report
    written = _write_new(files)
    report += _ignored(repository, written)
    if not all(written.values()):
        report.append("To have a kept file written anew, delete it and run this again.")
    if written[config]:
        report.append(f"Check {FILE_NAME} and the harness. Then run `compas map build`, and commit all of it.")
    return SetUp(written, report)
