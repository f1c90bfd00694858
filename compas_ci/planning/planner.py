"""From a change and a map to a plan for one subject, file by file. Never too little in silence."""

import os
from collections.abc import Collection
from contextlib import suppress

from compas_ci.changes.change import Change, FileChange
from compas_ci.changes.edits import Edits, compare_files
from compas_ci.changes.fragments import contents, guess_statements
from compas_ci.execution.layout import Layout
from compas_ci.featuremap.anchor import Anchors
from compas_ci.featuremap.model import FeatureMap
from compas_ci.languages.lookup import HARNESS_LANGUAGE, language_of
from compas_ci.languages.source import Language
from compas_ci.model.enums import Mode
from compas_ci.planning.docstrings import DocstringReaders
from compas_ci.planning.edited import EditedFile
from compas_ci.planning.ownership import Ownership, matches_any_file
from compas_ci.planning.routes import Router
from compas_ci.planning.selection import NO_MAP_YET, Selection

__all__ = ["LEAST_FIT", "Planner", "matches_any_file"]

LEAST_FIT = 50
"""A map that knows fewer percent of the changed files' statements than this is unfit."""
_FEW_STATEMENTS = 20
"""In files with no more than these, one new function would make a sound map look unfit."""


class Planner:
    def __init__(
        self, head: Layout, found: FeatureMap | None, old_sources: Collection[str] = (), stored: Collection[str] = ()
    ) -> None:
        """`old_sources` are the base's: a change cannot take its own files out of the subject.

        `stored` are the paths of the changed maps and of the files beside them, which no parser reads.
        """
        self._stored = stored
        self.head = head
        self.selection = Selection(found)
        self._anchors = Anchors(found) if found else None
        self._router = Router(self._anchors, head) if self._anchors else None
        self._ownership = Ownership(head, old_sources)
        self._inert: list[tuple[str, int]] = []
        """Changed lines that can only stop a module from loading."""
        self._readers = DocstringReaders(head)
        self._docstrings: list[tuple[str, Edits, Mode]] = []
        """The files that may have changed docstrings, each with the mode that a read one calls for."""
        self._grammars: list[FileChange] = []
        """The spec's changed files, other than `.fan` files."""

    def plan(self, change: Change) -> Selection:
        selection = self.selection
        paths = {file.path for file in change.views}
        for file in change.views:
            # A source that links give several names counts under the one that traces have.
            traced_as = self.head.keys.get(os.path.realpath(self.head.root / file.path)) if change.links else None
            if file.is_link or traced_as == file.path or traced_as not in paths:
                self._file(file)
        if self._grammars:
            from compas_ci.planning.grammars import follow_grammar  # Few changes need it, and it is slow to import.

            follow_grammar(selection, self.head, self._grammars)
        while self._docstrings:
            self._read_docstrings(*self._docstrings.pop())
        if selection.mode == Mode.NONE:
            for path, line in self._inert:
                selection.widen(Mode.COVER, "type annotations, or imported names that no code uses", path, [line])
        fit = selection.fit
        if fit is not None and fit < LEAST_FIT and selection.statements > _FEW_STATEMENTS:
            selection.widen(Mode.ALL, f"the map knows only {fit}% of the changed files' statements")
        return selection

    def is_affected(self, change: Change) -> bool:
        """Stops at the first file that tells."""
        return any(self._edits_spec(file) or self.plan(Change([file])).mode != Mode.NONE for file in change.views)

    def _edits_spec(self, file: FileChange) -> bool:
        return not file.is_link and self._ownership.is_spec(file) and file.text_differs

    def _file(self, file: FileChange) -> None:
        ownership = self._ownership
        widen = self.selection.widen
        has_map = self.head.subject.has_map
        key = ownership.key(file)
        if file.is_link:
            self._link(key, file)
        elif ownership.is_spec(file):
            if file.text_differs:
                self._grammars.append(file)
        elif key not in self.head.files and ownership.is_harness(file):
            self._harness(file)
        elif file.is_submodule and (key or ownership.holds_sources(file)):
            widen(Mode.ALL, "a submodule with sources changed", file.path)
        elif key and has_map and (language := language_of(file.path, compiled=bool(self.head.subject.build))):
            self._source(key, file, language.run_by(self.head.python))
        elif file.path in self._stored:
            return
        elif key and ownership.may_be_read(file) and file.differs:
            if has_map:
                widen(Mode.COVER, "a source changed whose lines cannot be traced", file.path)
            else:
                widen(Mode.ALL, "a command's lines cannot be traced, and a source changed", file.path)
        elif ownership.is_named_by_command(file) and file.differs:
            widen(Mode.ALL, "a file that `command` or `build` names changed", file.path)
        elif ownership.is_watched(file) and file.differs:
            widen(Mode.COVER if has_map else Mode.ALL, "a watched file changed", file.path)
        elif ownership.is_beside_sources(file) and file.differs:
            widen(Mode.COVER if has_map else Mode.ALL, "a file beside those in `sources` changed", file.path)
        elif ownership.decides_checkout(file) and file.differs:
            widen(Mode.COVER if has_map else Mode.ALL, "the rules for checking out the sources changed", file.path)

    def _link(self, key: str | None, link: FileChange) -> None:
        """Any file may be behind it now."""
        ownership = self._ownership
        is_source = key and ownership.may_be_read(link)
        if (is_source or ownership.is_watched(link) or ownership.is_reached_through(link)) and link.differs:
            self.selection.widen(Mode.ALL, "a link changed", link.path)

    def _harness(self, file: FileChange) -> None:
        if file.hunks is None:
            with suppress(SyntaxError):
                language = language_of(file.path, bool(self.head.subject.fuzzer)) or HARNESS_LANGUAGE
                edits = compare_files(language.run_by(self.head.python), file.old(), file.new())
                if edits.is_empty and edits.old.wording == edits.new.wording and file.old_path == file.new_path:
                    self._docstrings.append((file.path, edits, Mode.ALL))
                    return
        self.selection.widen(Mode.ALL, "the harness changed", file.path)

    def _read_docstrings(self, path: str, edits: Edits, mode: Mode) -> None:
        if self.selection.mode in (mode, Mode.ALL):
            return  # Looking for readers takes time, and could add nothing.
        for scope, line in edits.docstrings.items():
            if reader := self._readers.of(edits.new, scope):
                self.selection.widen(mode, f"a docstring that {reader} may read", path, [line])

    def _source(self, key: str, file: FileChange, language: Language) -> None:
        widen = self.selection.widen
        if file.lost_run_bit:
            widen(Mode.COVER, "a source file lost its run bit", file.path)
            if file.hunks == ():
                return
        if file.hunks is None and not file.text_differs:
            return
        sides = (file.old(), file.new()) if file.hunks is None else contents(file, self.head.files.get(key), language)
        if sides is None:
            self._fragments(key, file, language)
            return
        old, new = sides
        try:
            edits = compare_files(language, old, new)
        except SyntaxError as error:
            widen(Mode.ALL, f"a file does not parse ({error.msg})", file.path, [error.lineno or 1])
            return
        # A module's name is code too: its importers, and a plugin scan, depend on it.
        if file.old_path and file.new_path and file.old_path != file.new_path:
            widen(Mode.COVER, "a source file was renamed", file.path)
        elif old is None and new is not None:
            widen(Mode.COVER, "a source file was added", file.path)
        elif new is None and old is not None:
            widen(Mode.COVER, "a source file was deleted", file.path)
        self._docstrings.append((file.path, edits, Mode.COVER))
        if edits.is_empty:
            if old and new and edits.old.wording != edits.new.wording:
                widen(Mode.COVER, "directives or brackets changed their places", file.path)
            return
        edited = EditedFile(self.selection, key, file, edits)
        edited.aim()
        if not self._router or not self._anchors:
            widen(Mode.ALL, NO_MAP_YET)
            return
        self.selection.count_fit(*self._anchors.fit(edited.old_key, edits.old))
        if edited.is_rewritten:
            widen(Mode.ALL, "a file was largely rewritten", file.path)
            return
        edited.follow(self._router)
        self._inert += [(file.path, line) for line in edited.inert]

    def _fragments(self, key: str, file: FileChange, language: Language) -> None:
        """A patch that applies to no file at hand is placed by the statements that its lines show."""
        if not self._anchors or not file.hunks:
            self.selection.widen(Mode.ALL, "there is no map, or the patch has no lines to place", file.path)
            return
        for hunk in file.hunks:
            lines, routes = guess_statements(hunk, key, self._anchors, language)
            if routes is None:
                self.selection.widen(Mode.ALL, "the patch does not fit the code that the map knows", file.path, lines)
            for route in routes or ():
                for line in lines:
                    self.selection.add(route, "changed lines, placed by their context", file.path, line)
