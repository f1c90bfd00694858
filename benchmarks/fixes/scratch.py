"""A case as a scratch repository. The clones are only read, and nothing of them is built."""

import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from benchmarks.fixes.cases import Case
from benchmarks.fixes.libraries import Library
from benchmarks.speed.measure import Failed
from benchmarks.subjects import ROOT, git

SOURCES, TESTS, MAPS, HARNESS = "src", "tests", "maps", "harness.py"
_PURE_PYTHON = ("*.py", "VERSION")
"""An old tinycss2 reads the second as it is imported."""
_FUZZ_SETS = "*fuzz*"
_CRASH_SETS = re.compile(r"fuzz|crash|timeout|oom|cve", re.IGNORECASE)


@dataclass(frozen=True)
class Clones:
    folder: Path

    def find(self, name: str) -> Path:
        if not (self.folder / name).is_dir():
            raise Failed(f"{self.folder} has no clone named {name}")
        return self.folder / name

    def entry(self, name: str, commit: str, path: str) -> str | None:
        """The id of a folder or of a submodule's commit; None if the commit has no such path."""
        try:
            listed = git(self.find(name), "ls-tree", commit, "--", path).split()
        except subprocess.CalledProcessError as error:
            raise Failed(f"cannot read {commit} in {self.find(name)}: {error.stderr.strip()}") from error
        return listed[2] if listed else None

    def export(self, name: str, tree: str, target: Path) -> None:
        with tempfile.TemporaryDirectory() as folder:
            archive = Path(folder, "tree.tar")
            try:
                git(self.find(name), "archive", f"--output={archive}", tree)
            except subprocess.CalledProcessError as error:
                raise Failed(f"cannot export {tree} from {self.find(name)}: {error.stderr.strip()}") from error
            shutil.unpack_archive(archive, target, filter="data")


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _export_package(clones: Clones, library: Library, commit: str, target: Path) -> list[Path]:
    """Returns the tests that lie inside it."""
    trees = [clones.entry(library.name, commit, home) for home in library.homes]
    if not any(trees):
        raise Failed(f"{library.name} has no {' or '.join(library.homes)} at {commit}")
    clones.export(library.name, next(filter(None, trees)), target)
    return [path for pattern in library.inner_tests for path in target.glob(pattern)]


def _export_sources(clones: Clones, library: Library, commit: str, target: Path) -> None:
    package = target / library.package
    for path in _export_package(clones, library, commit, package):
        _remove(path)
    for path in list(package.rglob("*")):
        if path.is_file() and not any(map(path.match, _PURE_PYTHON)):
            path.unlink()
    if library.is_compiled:
        _add_compiled(clones, library, package)


def _add_compiled(clones: Clones, library: Library, package: Path) -> None:
    version = re.findall(r"\d+\.\d+\.\d+", (package / "_version.py").read_text(encoding="utf-8"))[-1]
    release = clones.find(f"{library.name}-{version}").resolve()
    for path in (*(release / library.package).glob("*.so"), release / library.package / "_version.py"):
        shutil.copy(path, package)
    for path in release.glob("*.libs"):
        (package.parent / path.name).symlink_to(path)


def _export_own_tests(clones: Clones, library: Library, case: Case, commit: str, root: Path) -> None:
    """Those files of the tests that the case adds or edits, as a commit has them."""
    clone = clones.find(library.name)
    edited = git(clone, "diff", "--name-only", "-z", case.parent, case.commit, "--", library.tests, "resources")
    (root / TESTS).mkdir(exist_ok=True)
    (root / TESTS / "__init__.py").touch()
    for path in filter(None, edited.split("\0")):
        if not _CRASH_SETS.search(path) and clones.entry(library.name, commit, path):
            shown = subprocess.run(["git", "show", f"{commit}:{path}"], cwd=clone, capture_output=True)
            (root / TESTS / Path(path).name).write_bytes(shown.stdout)


def _export_tests(clones: Clones, library: Library, commit: str, root: Path) -> None:
    (root / TESTS).mkdir()
    tree = clones.entry(library.name, commit, TESTS)
    if tree:
        clones.export(library.name, tree, root / TESTS)
    for path, name in library.submodules.items():
        pinned = clones.entry(library.name, commit, path)
        # Where the folder was no submodule yet, it came with the tests.
        if pinned and not any((root / path).iterdir()):
            clones.export(name, pinned, root / path)
    with tempfile.TemporaryDirectory() as folder:
        for path in _export_package(clones, library, commit, Path(folder)):
            shutil.move(path, root / TESTS)
    for path in list((root / TESTS).rglob(_FUZZ_SETS)):
        _remove(path)


@dataclass(frozen=True)
class Scratch:
    """`root` is a repository with the base committed. `base` and `head` are folders to import each side from."""

    library: Library
    root: Path
    base: Path
    head: Path
    clones: Clones
    case: Case

    @classmethod
    def of_base(cls, clones: Clones, library: Library, case: Case, folder: Path) -> "Scratch":
        scratch = cls(
            library, root=folder / "repository", base=folder / "base", head=folder / "head", clones=clones, case=case
        )
        _export_sources(clones, library, case.base, scratch.base)
        _export_sources(clones, library, case.head, scratch.head)
        shutil.copytree(scratch.base, scratch.root / SOURCES, symlinks=True)
        subject = scratch._bundled_subject() if case.subject else scratch._sampled_subject()
        subject |= {"harness": f"{HARNESS}:read", "pythonpath": [SOURCES]}
        scratch.config.write_text(yaml.safe_dump({"subjects": {case.subject or library.package: subject}}))
        (scratch.root / ".gitignore").write_text("__pycache__/\n*.so\n")
        git(scratch.root, "init", "--quiet")
        scratch._commit()
        return scratch

    def _sampled_subject(self) -> dict[str, Any]:
        library = self.library
        _export_tests(self.clones, library, self.case.parent, self.root)
        shutil.copy(library.harness, self.root / HARNESS)
        return {"sources": [f"{SOURCES}/{library.package}"], "rejects": list(library.rejects), "tests": [TESTS]}

    def _bundled_subject(self) -> dict[str, Any]:
        name = self.case.subject
        bundled = yaml.safe_load((ROOT / "compas.yml").read_text(encoding="utf-8"))["subjects"][name]
        harness = (ROOT / "specs" / name / HARNESS).read_text(encoding="utf-8")
        (self.root / HARNESS).write_text(self.library.preamble + harness, encoding="utf-8")
        subject = {key: bundled[key] for key in ("sources", "rejects", "options") if key in bundled}
        if self.case.writes:
            subject["rewrite"] = f"{HARNESS}:rewrite"
        if not self.case.is_fix:
            _export_own_tests(self.clones, self.library, self.case, self.case.parent, self.root)
            subject["tests"] = [TESTS]
        return subject | {"spec": f"builtin:{name}"}

    @property
    def rejects(self) -> list[str]:
        (subject,) = yaml.safe_load(self.config.read_text(encoding="utf-8"))["subjects"].values()
        return list(subject["rejects"])

    @property
    def config(self) -> Path:
        return self.root / "compas.yml"

    def open_pull(self, maps: Path) -> None:
        """Commits the map, and puts the head's sources into the working tree."""
        (self.root / MAPS).mkdir(exist_ok=True)
        for path in maps.glob(f"{self.case.subject or '*'}.*"):
            shutil.copy(path, self.root / MAPS)
        self._put_sources(self.base)
        self._commit()
        self._put_sources(self.head)
        if self.case.subject and not self.case.is_fix:
            _export_own_tests(self.clones, self.library, self.case, self.case.commit, self.root)
        git(self.root, "add", "--all")

    def _put_sources(self, side: Path) -> None:
        shutil.rmtree(self.root / SOURCES)
        shutil.copytree(side, self.root / SOURCES, symlinks=True, copy_function=shutil.copy)

    def _commit(self) -> None:
        git(self.root, "add", "--all")
        git(self.root, "commit", "--quiet", "--allow-empty", "-m", "base")
