"""Where a subject's code is on one side of a change, and which interpreter runs it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

from compas_ci.config import Config, Subject
from compas_ci.errors import CompasError
from compas_ci.execution.native.products import Products
from compas_ci.files import read_bytes
from compas_ci.languages.lookup import HARNESS_LANGUAGE, language_of
from compas_ci.languages.python.modules import PACKAGE_FILE, is_package, main_files, module_in, module_name
from compas_ci.languages.source import SOURCE_LIMIT_MB, Source
from compas_ci.spec.locate import BUILTIN, bundled_harness

_USUAL_FOLDERS = (".", "src", "lib")
_TEST_FOLDERS = ("test", "tests")
_NOT_SOURCES = ("pyvenv.cfg", "finding.json")
"""A folder with one of these is an environment, or our own output."""
_SECRETS = ("GITHUB_TOKEN", "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "COMPAS_TOKEN", "CI_JOB_TOKEN")
_COMMAND_FILES = ("GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY")
_LOCATE = """
import importlib.util, sys
del sys.path[0]
spec = importlib.util.find_spec(sys.argv[1])
if spec:
    sys.stdout.write(next(iter(spec.submodule_search_locations or ()), None) or spec.origin or "")
"""


def subject_environment() -> dict[str, str]:
    """Our environment without a CI's tokens and command files, and with set order fixed."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name not in (*_SECRETS, *_COMMAND_FILES) and not name.startswith(("ACTIONS_", "INPUT_", "GIT_CONFIG_"))
    }
    if path := kept.get("PYTHONPATH"):
        kept["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, path.split(os.pathsep)))
    return kept | {"PYTHONHASHSEED": "0"}


def interpreter(config: Config) -> str:
    """The Python that runs the subject: the chosen one, the active environment's, or else ours."""
    if chosen := config.python or os.environ.get("COMPAS_PYTHON"):
        found = shutil.which(config.root / chosen if "/" in chosen and config.python else chosen)
        if not found:
            origin = f"`python` in {config.path.name}" if config.python else "COMPAS_PYTHON"
            raise CompasError(f"{origin} names `{chosen}`, which is not a program here.")
        return os.path.abspath(found)
    if (active := os.environ.get("VIRTUAL_ENV")) and (found := shutil.which(Path(active, "bin", "python"))):
        return str(found)
    is_tool = any(Path(sys.prefix, marker).exists() for marker in ("pipx_metadata.json", "uv-receipt.toml"))
    return (is_tool and shutil.which("python3")) or sys.executable


@cache
def _installed(python: str, name: str) -> Path | None:
    """The folder or file of a top-level module, found without running any of it."""
    command = [python, "-c", _LOCATE, name]
    found = subprocess.run(command, capture_output=True, env=subject_environment(), stdin=subprocess.DEVNULL).stdout
    return Path(os.fsdecode(found)).resolve() if found.startswith(b"/") else None


def source_files(path: Path, compiled: bool = False) -> Iterator[Path]:
    """Those in linked folders come last, and no folder comes twice."""
    if path.is_file() and language_of(path.name, compiled):
        yield path
    tops = [path]
    seen: set[str] = set()
    for top in tops:
        for folder, names, files in os.walk(top):
            real = os.path.realpath(folder)
            if real in seen:
                names.clear()
                continue
            seen.add(real)
            inner = (n for n in names if n[0] != "." and n not in ("__pycache__", "node_modules", "site-packages"))
            names[:] = sorted(n for n in inner if not any(Path(folder, n, mark).exists() for mark in _NOT_SOURCES))
            links = (Path(folder, name) for name in names if os.path.islink(os.path.join(folder, name)))
            tops += [link for link in links if not Path(real).is_relative_to(link.resolve())]
            found = (Path(folder, file) for file in sorted(files) if language_of(file, compiled))
            yield from (file for file in found if file.is_file())


def relative(path: Path, root: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


@dataclass
class Layout:
    subject: Subject
    python: str
    root: Path
    """The config's folder on this side."""
    head: Path
    """The same in the user's checkout."""
    owned: list[str] = field(default_factory=list)
    """The sources, as the paths that their files' keys start with."""
    files: dict[str, Path] = field(default_factory=dict)
    """The source files by key: the path from `root`, or for installed code from its import folder."""
    installed: set[str] = field(default_factory=set)
    """The entries of `owned` that lie outside the repository."""
    missing: list[str] = field(default_factory=list)
    products: Products | None = None
    """Of native code, once it is built. `root` is then in the copy that was built."""

    @property
    def is_head(self) -> bool:
        return self.products.is_head if self.products else self.root == self.head

    @cached_property
    def keys(self) -> Mapping[str, str]:
        """The key of each file's real path. A file's own wins over that of a link to it."""
        links_first = sorted(self.files, key=lambda key: not self.files[key].is_symlink())
        return {os.path.realpath(self.files[key]): key for key in links_first}

    def is_inner_test(self, path: str) -> bool:
        """Whether it is in a package's own folder of tests, which `tests` lists, and so is not under test."""
        folders = (os.path.normpath(entry) for entry in self.subject.tests)
        named = (folder for folder in folders if os.path.basename(folder) in _TEST_FOLDERS)
        inner = (folder for folder in named if any(folder.startswith(f"{source}/") for source in self.owned))
        return any(path.startswith(f"{folder}/") for folder in inner)

    def source(self, key: str) -> Source | None:
        """None if there is no such file, or it does not parse."""
        if key not in self._sources:
            self._sources[key] = self.read(self.files[key]) if key in self.files else None
        return self._sources[key]

    def read(self, path: Path) -> Source | None:
        """As the subject's interpreter does. None if the file does not parse."""
        language = (language_of(path.name) or HARNESS_LANGUAGE).run_by(self.python)
        try:
            return language.parse(read_bytes(path, "source", SOURCE_LIMIT_MB))
        except SyntaxError:
            return None

    @cached_property
    def _sources(self) -> dict[str, Source | None]:
        return {}

    @property
    def import_path(self) -> list[Path]:
        return [Path(os.path.normpath(self.root / entry)) for entry in self.subject.pythonpath]

    def module_of(self, file: Path) -> tuple[str, Path] | None:
        """The name under which a file is imported, and the folder that holds its top-level package."""
        home = file.parent
        while is_package(home) and home not in self.import_path and home != home.parent:
            home = home.parent
        usual = [*self.import_path, *(self.root / name for name in _USUAL_FOLDERS)]
        if home not in usual:
            above = [folder for folder in self.import_path if home.is_relative_to(folder)]
            if above:
                home = max(above, key=lambda folder: len(folder.parts))
            elif home == file.parent and file.is_relative_to(self.root) and "-packages" not in str(file):
                return None
        return module_name(file, home), home

    @cached_property
    def modules(self) -> dict[str, tuple[Path, Path]]:
        """For each source module: its file, and the folder that holds its top-level package."""
        found = ((self.module_of(file), file) for file in self.files.values() if HARNESS_LANGUAGE.owns(file.name))
        return {module[0]: (file, module[1]) for module, file in found if module}

    def harness_file(self) -> Path | None:
        """The harness's file on this side, unless it is an installed module or a command."""
        return self.file_of(self.subject.harness)

    @property
    def harness_files(self) -> list[Path]:
        """That of the harness, and those of its companions that are others."""
        files = map(self.file_of, (self.subject.harness, *self.subject.companions.values()))
        return list(dict.fromkeys(filter(None, files)))

    def file_of(self, function: str) -> Path | None:
        """Of a function as the config names it."""
        target = function.rpartition(":")[0]
        if function.startswith(BUILTIN):
            return bundled_harness(function)
        if HARNESS_LANGUAGE.owns(target) or "/" in target:
            return Path(os.path.normpath(self.root / target))
        found = self.find_module(target) if target else None
        return found / PACKAGE_FILE if found and found.is_dir() else found

    @property
    def code_files(self) -> list[Path]:
        """The sources and the harness."""
        return list(dict.fromkeys([*self.files.values(), *filter(Path.is_file, self.harness_files)]))

    def harness_text(self) -> bytes | None:
        texts = [file.read_bytes().replace(b"\r\n", b"\n") for file in self.harness_files if file.is_file()]
        return b"\n".join(texts) if texts else None

    def main_files(self, name: str) -> list[Path]:
        """The files that a command may run as the module of this name."""
        return [home / file for home in (self.root, *self.import_path) for file in main_files(name)]

    def find_module(self, name: str) -> Path | None:
        folders = [*self.import_path, *(self.root / folder for folder in _USUAL_FOLDERS)]
        return next(filter(None, (module_in(folder, name) for folder in folders)), None)

    def find_package(self, name: str) -> Path | None:
        """What importing a top-level name would load, be it beside the harness or installed."""
        harness = self.harness_file()
        beside = module_in(harness.parent, name) if harness else None
        return self.find_module(name) or beside or _installed(self.python, name)


def locate(subject: Subject, python: str, root: Path, head: Path | None = None) -> Layout:
    layout = Layout(subject, python, root, head or root)
    for entry in subject.sources:
        path: Path | None = Path(os.path.normpath(root / entry))
        home = root
        is_name = not subject.fuzzer and all(part.isidentifier() for part in entry.split("."))
        if path and not path.exists():
            path = layout.find_module(entry) if is_name else None
        if not path and is_name and (top := _installed(python, entry.partition(".")[0])):
            if top.is_relative_to(layout.head) and "-packages" not in relative(top, layout.head):
                path = module_in(root / top.parent.relative_to(layout.head), entry)  # An editable install.
            else:
                path, home = module_in(top.parent, entry), top.parent
        if not path:
            layout.missing.append(entry)
            continue
        layout.owned.append(relative(path, home))
        if home != root:
            layout.installed.add(layout.owned[-1])
        compiled = bool(subject.build) and home == root
        keyed = ((relative(file, home), file) for file in source_files(path, compiled))
        layout.files.update((key, file) for key, file in keyed if not layout.is_inner_test(key))
    return layout


def check_found(layout: Layout) -> Layout:
    subject = layout.subject
    hint = f" Does `{subject.build}` make it, and has that run?" if subject.build else ""
    for entry in layout.missing:
        raise CompasError(
            f"{subject.place}: `{entry}` in `sources` is no file or folder in {layout.head}"
            + ("" if subject.fuzzer else f", and {layout.python} cannot import it")
            + f".{hint}"
        )
    return layout


def locate_head(config: Config, subject: Subject) -> Layout:
    """The subject in the user's checkout, with all of its sources found."""
    return check_found(locate(subject, interpreter(config), config.root))


def locate_unbuilt(config: Config, subject: Subject) -> Layout:
    """The same before `build` has run, which may yet make the sources that are missing."""
    if not subject.build:
        return locate_head(config, subject)
    layout = locate(subject, interpreter(config), config.root)
    return replace(layout, owned=[*layout.owned, *layout.missing])
