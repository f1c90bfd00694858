"""From a change and a map to a plan for one subject. Never too little in silence."""

import ast
import os
import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path

from compas_ci.changes.change import Change, FileChange
from compas_ci.changes.edits import Edits, compare
from compas_ci.changes.fragments import contents, guess_statements
from compas_ci.errors import CompasError
from compas_ci.execution.layout import Layout, relative
from compas_ci.featuremap.anchor import Anchors, Paths, same_file
from compas_ci.featuremap.model import FeatureMap
from compas_ci.languages.names import bound
from compas_ci.languages.source import SOURCE_LIMIT_MB, Source, Statement, parse
from compas_ci.planning.routes import Located, Router, Ways
from compas_ci.planning.selection import Aim, Selection
from compas_ci.spec.locate import spec_files

LEAST_FIT = 50
"""A map that knows fewer percent of the changed files' statements than this is unfit."""
_TYPING = ("typing", "typing_extensions", "collections.abc")
_DOCS = re.compile(
    r"(?i)(\.(md|rst|pyi|pyc|adoc)|(^|/)(readme|licen[cs]e|change(s|log)|authors|notice)[^/]*|py\.typed)$"
)


def _under(path: str, folders: Collection[str]) -> bool:
    outside = path.startswith("../")
    return any(
        path == f or path.startswith(f + "/") or (f == "." and not outside) for f in map(os.path.normpath, folders)
    )


def _matches(path: str, patterns: Collection[str]) -> bool:
    globs = [form for pattern in patterns for form in (pattern, pattern.replace("**/", ""))]
    return _under(path, patterns) or any(fnmatchcase(path, os.path.normpath(pattern)) for pattern in globs)


def _named_files(layout: Layout) -> set[str]:
    """What the words of `command` and `build` would mean as files, or as modules."""
    subject = layout.subject
    words = [*subject.command, *re.findall(r"""[^\s"';&|<>()=]+""", " ".join([*subject.command, subject.build]))]
    modules = [name.replace(".", "/") for flag, name in pairwise(words) if flag == "-m"]
    homes = [layout.root, *layout.import_path]
    files = [home / f"{name}{end}" for home in homes for name in modules for end in (".py", "/__main__.py")]
    return {relative(path, layout.root) for path in (*files, *(layout.root / word for word in words))}


def matches_any_file(root: Path, pattern: str) -> bool:
    if (root / pattern).exists():
        return True
    top = root / os.path.dirname(re.split(r"[*?[]", pattern)[0])
    files = (os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names)
    return any(_matches(os.path.relpath(file, root), [pattern]) for file in files)


def _parse(data: bytes | None) -> Source:
    if data and len(data) > SOURCE_LIMIT_MB << 20:
        raise SyntaxError(f"it is larger than {SOURCE_LIMIT_MB} MB")
    return parse(data or b"")


def _changed_names(statement: Statement, other: Statement | None) -> set[str] | None:
    """Of an import that loads no module that was not loaded anyway. `other` is it on the other side."""
    node = statement.node
    if not isinstance(node, ast.ImportFrom) or not statement.at_import or not node.module:
        return None
    names = {(alias.name, alias.asname) for alias in node.names}
    if (
        other
        and isinstance(twin := other.node, ast.ImportFrom)
        and (twin.module, twin.level) == (node.module, node.level)
    ):
        names -= {(alias.name, alias.asname) for alias in twin.names}
        if statement.fingerprint == other.fingerprint or any((new or name) in bound(other) for name, new in names):
            return None  # It moved, or a name that other files may import has another meaning.
    elif node.level or node.module not in _TYPING:
        return None
    return {asname or name for name, asname in names}


class Planner:
    def __init__(self, head: Layout, found: FeatureMap | None, old_sources: Collection[str] = ()) -> None:
        """`old_sources` are the base's: a change cannot take its own files out of the subject."""
        self.head, self.selection = head, Selection(found)
        self._anchors = Anchors(found) if found else None
        self._router = Router(self._anchors, head) if self._anchors else None
        self._owned = [*(entry for entry in head.owned if entry not in head.installed), *old_sources]
        self._paths = Paths(head.files)
        self._known = self._total = 0
        self._inert: list[tuple[str, int]] = []
        """Changed lines that can only stop a module from loading."""
        subject = head.subject
        self._spec = {relative(path, head.root) for path in spec_files(subject.spec, head.root)}
        harness = head.harness_file()
        self._harness = relative(harness, head.root) if harness else None
        self._scripts = _named_files(head)

    def plan(self, change: Change) -> Selection:
        for file in change.files:
            self._file(file)
        for path, line in self._inert if self.selection.mode == "none" else ():
            self.selection.widen("cover", "type annotations, or imported names that no code uses", path, [line])
        if self._total:
            fit = self.selection.fit = 100 * self._known // self._total
            if fit < LEAST_FIT and self._total > 20:
                self.selection.widen("all", f"the map knows only {fit}% of the changed files' statements")
        return self.selection

    def is_affected(self, change: Change) -> bool:
        """Stops at the first file that tells."""
        return any(self.plan(Change([file])).mode != "none" for file in change.files)

    def _key(self, file: FileChange) -> str | None:
        """The file's key if it is one of the subject's sources, whatever prefix a patch gives it."""
        if any(_under(path, self._owned) for path in file.paths):
            return file.path
        for path in file.paths:
            if file.hunks is not None and (key := self._paths.find(path)):
                return key
            for entry in self.head.installed:
                if found := re.search(rf"(^|/)({re.escape(entry)}(/.*)?)$", path):
                    return self._installed(file, found[2])
        return None

    def _installed(self, file: FileChange, key: str) -> str | None:
        if file.hunks is not None:
            return key
        if not same_file(key, file.path) and not (key in self.head.files and "/" in key):
            return None
        raise CompasError(
            f"{self.head.subject.name}: the change edits {file.path}, but `sources` leads to an installed copy,"
            " so the change would not run. Put the repository's own folder into `sources` and `pythonpath`."
        )

    def _file(self, file: FileChange) -> None:
        subject, widen = self.head.subject, self.selection.widen
        paths, key = set(file.paths), self._key(file)
        holds_sources = file.is_submodule and any(_under(entry, paths) for entry in self._owned)
        if paths & self._spec:
            if file.differs:
                widen("all", "the spec changed", file.path)
        elif key is None and self._harness in paths:
            if self._changes_code(file):
                widen("all", "the harness changed", file.path)
        elif holds_sources or (key and file.is_submodule):
            widen("all", "a submodule with sources changed", file.path)
        elif key and file.path.endswith(".py") and not subject.command:
            self._python(key, file)
        elif key and not _DOCS.search(file.path) and not self._is_ours(file.path) and file.differs:
            if subject.command:
                widen("all", "a command has no line map, so each of its changes runs every value", file.path)
            else:
                widen("cover", "a source that is not Python changed", file.path)
        elif paths & self._scripts and file.differs:
            widen("all", "a file that `command` or `build` names changed", file.path)
        elif any(_matches(path, (*subject.watch, *subject.seeds)) for path in paths) and file.differs:
            widen("all" if subject.command else "cover", "a watched file changed", file.path)

    def _is_ours(self, path: str) -> bool:
        """With `sources: [.]`, our own files and hidden ones would count as data files."""
        return "." in self._owned and (path.startswith((".", "maps/", "compas-out/")) or path == "compas.yml")

    def _changes_code(self, file: FileChange) -> bool:
        if file.hunks is not None:
            return True
        try:
            edits = compare(_parse(file.old()), _parse(file.new()))
        except SyntaxError:
            return True
        return bool(edits.added or edits.removed or edits.retyped)

    def _python(self, key: str, file: FileChange) -> None:
        old, new = file.old(), file.new()
        if file.hunks is not None:
            if not (found := contents(file, self.head.files.get(key))):
                self._fragments(key, file)
                return
            old, new = found
        elif not file.differs:
            return
        try:
            edits = compare(_parse(old), _parse(new))
        except SyntaxError as error:
            self.selection.widen("all", f"a file does not parse ({error.msg})", file.path, [error.lineno or 1])
            return
        is_moved = file.old_path and file.new_path and file.old_path != file.new_path
        if is_moved or (old is None) != (new is None):
            # A module's name is code too: its importers, and a plugin scan, depend on it.
            what = "renamed" if is_moved else "added" if old is None else "deleted"
            self.selection.widen("cover", f"a source file was {what}", file.path)
        if edits.added or edits.removed or edits.retyped:
            self._edits(key, file, edits)

    def _edits(self, key: str, file: FileChange, edits: Edits) -> None:
        selection, router = self.selection, self._router
        old_key = (file.old_path or key) if key == file.path else key
        after = {old: new for new, old in edits.before.items()}
        for statement in edits.added:
            self._aim(key, edits, statement)
        if not router or not self._anchors:
            selection.widen("all", "there is no map yet (`compas map build` writes one)")
            return
        known, total = self._anchors.fit(old_key, edits.old)
        self._known, self._total = self._known + known, self._total + total
        for statement in edits.removed:
            now = after.get(statement)
            line = edits.changed_line(now) if now else self._aim_at_gap(key, edits, statement, after)
            ways = self._ways(router, Located(old_key, edits.old, statement), now)
            if not now and ways.why == "changed lines":
                ways.why = "deleted lines"
            self._take(ways, file.path, line, {edits.old: (key, after)})
        for statement in edits.added:
            located, line = Located(key, edits.new, statement), edits.changed_line(statement)
            if statement in edits.moved and not statement.at_import:
                self._take(router.arrivals(located, edits.moved), file.path, line, {})
            elif statement not in edits.before or statement.at_import:
                self._take(self._ways(router, located, edits.before.get(statement)), file.path, line, {})
        for statement in edits.retyped:
            self._inert.append((file.path, edits.changed_line(statement)))
            for route in router.ways(Located(key, edits.new, statement)).own:
                selection.support(route)

    def _ways(self, router: Router, located: Located, other: Statement | None) -> Ways:
        if (names := _changed_names(located.statement, other)) is None or located.key.endswith("__init__.py"):
            return router.ways(located)
        return router.imported(located, names) if names else Ways()

    def _take(
        self, ways: Ways, file: str, line: int, moved: dict[Source, tuple[str, dict[Statement, Statement]]]
    ) -> None:
        self.selection.follow(ways, file, line)
        self._inert += [] if ways.own else [(file, line)]
        for user in ways.users[:40]:
            key, after = moved.get(user.source, (user.key, None))
            if statement := after.get(user.statement) if after is not None else user.statement:
                self.selection.aims[Aim(key, statement, needed=False)] = None

    def _aim(self, key: str, edits: Edits, statement: Statement) -> None:
        if statement.is_silent:
            return
        self.selection.changed[key, edits.changed_line(statement)] = statement
        aims = self.selection.aims
        if not statement.at_import:
            aims[Aim(key, statement)] = None
            if statement.is_branch:
                aims[Aim(key, statement, skipped=True, needed=False)] = None
                aims.update({Aim(key, first, needed=False): None for first in statement.block("body")[:1]})

    def _aim_at_gap(self, key: str, edits: Edits, gone: Statement, after: dict[Statement, Statement]) -> int:
        """Aims at the head's statement next to a deleted one, and returns its line."""
        siblings = gone.parent.block(gone.arm) if gone.parent else edits.old.scopes[""]
        at = siblings.index(gone) if gone in siblings else 0
        near = (*siblings[at:], *reversed(siblings[:at]), gone.parent)
        if not (found := next((after[s] for s in near if s in after), None)):
            return self._aim_at_gap(key, edits, gone.parent, after) if gone.parent else 1
        if not found.at_import and not found.is_silent:
            self.selection.aims[Aim(key, found, needed=False)] = None
        return found.line

    def _fragments(self, key: str, file: FileChange) -> None:
        """A patch that applies to no file at hand is placed by the statements that its lines show."""
        if not self._anchors or not file.hunks:
            self.selection.widen("all", "there is no map, or the patch has no lines to place", file.path)
            return
        for hunk in file.hunks:
            lines, routes = guess_statements(hunk, key, self._anchors)
            if routes is None:
                self.selection.widen("all", "the patch does not fit the code that the map knows", file.path, lines)
            for route in routes or ():
                for line in lines:
                    self.selection.add(route, "changed lines, placed by their context", file.path, line)
