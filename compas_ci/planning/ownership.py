"""What a changed file is to a subject: a source, its spec, its harness, a watched file, or nothing."""

import os
import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from compas_ci.changes.change import FileChange
from compas_ci.errors import CompasError
from compas_ci.execution.layout import Layout, relative
from compas_ci.featuremap.anchor import Paths, same_file
from compas_ci.files import read_bytes
from compas_ci.languages.compiled.skimming import is_fuzz_target
from compas_ci.languages.lookup import is_compiled, is_side_file
from compas_ci.languages.source import SOURCE_LIMIT_MB
from compas_ci.spec.locate import spec_files

_DOCS = re.compile(
    r"(?i:\.(md|rst|adoc))$"
    r"|(^|/)(?i:readme|licen[cs]e|change(s|log))(\.txt)?$"
    r"|(^|/)(README|LICEN[CS]E|CHANGE(S|LOG)|AUTHORS|NOTICE)(-[A-Z\d-]+)?(\.txt)?$"
)
_STUB_READERS = (b"attach_stub",)
"""These read the stub beside a module without naming it."""


def _under(path: str, folders: Collection[str]) -> bool:
    is_outside = path.startswith("../")
    return any(
        path == folder or path.startswith(folder + "/") or (folder == "." and not is_outside)
        for folder in map(os.path.normpath, folders)
    )


def _matches(path: str, patterns: Collection[str]) -> bool:
    globs = [form for pattern in patterns for form in (pattern, pattern.replace("**/", ""))]
    return _under(path, patterns) or any(fnmatchcase(path, os.path.normpath(pattern)) for pattern in globs)


def matches_any_file(root: Path, pattern: str) -> bool:
    if (root / pattern).exists():
        return True
    top = root / os.path.dirname(re.split(r"[*?[]", pattern)[0])
    files = (os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names)
    return any(_matches(os.path.relpath(file, root), [pattern]) for file in files)


def _named_files(layout: Layout) -> set[str]:
    """What the words of `command` and `build` would mean as files, or as modules."""
    subject = layout.subject
    words = [*subject.command, *re.findall(r"""[^\s"';&|<>()=]+""", " ".join([*subject.command, subject.build]))]
    files = [layout.root / word for word in words]
    files += [file for flag, name in pairwise(words) if flag == "-m" for file in layout.main_files(name)]
    return {relative(path, layout.root) for path in files}


class Ownership:
    def __init__(self, head: Layout, old_sources: Collection[str]) -> None:
        self._head = head
        self._owned = [*(entry for entry in head.owned if entry not in head.installed), *old_sources]
        self._paths = Paths(head.files)
        self._spec = {relative(path, head.root) for path in spec_files(head.subject.spec, head.root)}
        self._harnesses = {relative(file, head.root) for file in head.harness_files}
        self._named = _named_files(head)

    def key(self, file: FileChange) -> str | None:
        """The file's key if it is one of the subject's sources, whatever prefix a patch gives it."""
        if all(map(self._head.is_inner_test, file.paths)):
            return None
        if any(_under(path, self._owned) for path in file.paths):
            return file.path
        for path in file.paths:
            if file.hunks is not None and (key := self._paths.find(path)):
                return key
            for entry in self._head.installed:
                if found := re.search(rf"(^|/)({re.escape(entry)}(/.*)?)$", path):
                    return self._installed(file, found[2])
        return None

    def _installed(self, file: FileChange, key: str) -> str | None:
        if file.hunks is not None:
            return key
        if not same_file(key, file.path) and not (key in self._head.files and "/" in key):
            return None
        raise CompasError(
            f"{self._head.subject.name}: the change edits {file.path}, but `sources` leads to an installed copy,"
            " so the change would not run. Put the repository's own folder into `sources` and `pythonpath`."
        )

    def is_spec(self, file: FileChange) -> bool:
        return not self._spec.isdisjoint(file.paths)

    def is_harness(self, file: FileChange) -> bool:
        if self._head.subject.fuzzer and is_compiled(file.path):
            path = self._head.root / file.path
            return path.is_file() and is_fuzz_target(read_bytes(path, "source", SOURCE_LIMIT_MB))
        return not self._harnesses.isdisjoint(file.paths)

    def is_beside_sources(self, file: FileChange) -> bool:
        """Where `sources` lists compiled files one by one, a new one in their folder is likely built with them."""
        folders = {os.path.dirname(entry) for entry in self._owned if is_compiled(entry)}
        return bool(self._head.subject.build) and is_compiled(file.path) and os.path.dirname(file.path) in folders

    def holds_sources(self, submodule: FileChange) -> bool:
        return any(_under(entry, submodule.paths) for entry in self._owned)

    def is_named_by_command(self, file: FileChange) -> bool:
        return not self._named.isdisjoint(file.paths)

    def is_watched(self, file: FileChange) -> bool:
        subject = self._head.subject
        return any(_matches(path, (*subject.watch, *subject.seeds)) for path in file.paths)

    def may_be_read(self, file: FileChange) -> bool:
        """Whether a file among the sources could be code or data that the parser reads."""
        path = file.path
        # With `sources: [.]`, our own files and hidden ones would count as data files.
        is_ours = "." in self._owned and (path.startswith((".", "compas-out/")) or path == "compas.yml")
        return not is_ours and any(self._may_be_data(path) for path in file.paths)

    def _may_be_data(self, path: str) -> bool:
        """Docs and stubs are, if a string in the code ends in their name or their suffix."""
        if not (_DOCS.search(path) or is_side_file(path)):
            return True
        name = os.path.basename(path)
        suffix = os.path.splitext(name)[1]
        endings = [start + name for start in "\"'/"]
        if suffix:
            endings += [start + suffix for start in ('"', "'", "*", "}", "%s")]
        wanted = [os.fsencode(ending + quote) for ending in endings for quote in "\"'"]
        if is_side_file(path):
            wanted += _STUB_READERS
        return any(word in self._code for word in wanted)

    @cached_property
    def _code(self) -> bytes:
        return b"\n".join(read_bytes(path, "source", SOURCE_LIMIT_MB) for path in self._head.code_files)

    def is_reached_through(self, link: FileChange) -> bool:
        """Whether the link is a folder on the way to something of the subject's, or leads to its spec."""
        subject = self._head.subject
        named = [*self._owned, *self._named, *subject.watch, *subject.seeds, subject.spec, *self._harnesses]
        if any(_under(os.path.normpath(path), link.paths) for path in named):
            return True
        root = self._head.root
        targets = [relative(Path(os.path.realpath(root / path)), root) for path in link.paths]
        return any(_under(path, targets) for path in self._spec)

    def decides_checkout(self, file: FileChange) -> bool:
        """Whether it is a `.gitattributes` above the sources, which sets the line ends of their data."""
        folder, name = os.path.split(file.path)
        if name != ".gitattributes":
            return False
        return set(folder.split("/")) <= {"", ".."} or any(_under(entry, [folder]) for entry in self._owned)
