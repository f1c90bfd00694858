"""From one source file's edited statements to the aims and the routes of a selection."""

from dataclasses import replace

from compas_ci.changes.change import FileChange
from compas_ci.changes.edits import Edits
from compas_ci.featuremap.model import UNREACHED, VALUES, Route
from compas_ci.languages.source import Role, Statement
from compas_ci.model.words import can_label, is_word_value, word_value
from compas_ci.planning.entries import changed_words
from compas_ci.planning.routes import EVERYONE, Located, Router, Ways
from compas_ci.planning.selection import Deletion, Selection

_MOST_AIMED_USERS = 40
"""Each aim has its file traced and draws inputs to it, so a much used name gets only some."""
_MOST_STEPS = 1_000_000
"""Following a changed statement looks at every other in its scope. So many steps take about a second."""


def _changed_names(statement: Statement, other: Statement | None) -> set[str] | None:
    """Of an import that loads no module that was not loaded anyway. `other` is it on the other side."""
    ours = statement.imports
    if not ours or not statement.at_import or not ours.loads_only_origin:
        return None
    if other and other.imports and other.imports.origin == ours.origin:
        names = {alias or name for name, alias in ours.names - other.imports.names}
        if statement.code == other.code or names & other.binds:
            return None  # It moved, or a name that other files may import has another meaning.
        return names
    return {alias or name for name, alias in ours.names} if ours.is_for_types else None


def _ways(router: Router, located: Located, other: Statement | None) -> Ways:
    names = _changed_names(located.statement, other)
    if names is None or located.passes_imports_on:
        return router.ways(located)
    return router.imported(located, names) if names else Ways()


class EditedFile:
    def __init__(self, selection: Selection, key: str, file: FileChange, edits: Edits) -> None:
        self._selection = selection
        self._key = key
        self._file = file
        self._path = file.path
        self._edits = edits
        self._after = {old: new for new, old in edits.before.items()}
        self._grown = {statement.scope for statement in edits.added}
        self.old_key = (file.old_path or key) if key == file.path else key
        self.inert: list[int] = []
        """The changed lines that `follow` found no route to."""

    def aim(self) -> None:
        """Aims at the new and edited statements. That needs no map."""
        for statement in self._edits.added:
            self._selection.adds_declarations |= statement.is_silent
            if not statement.is_silent or self._is_on_the_way(statement):
                self._selection.edit(self._key, self._edits.changed_line(statement), statement)
        for statement in self._edits.removed:
            self._selection.removed.append((self._key, self.old_key, statement))
            self._note_deletion(statement)

    def _is_on_the_way(self, silent: Statement) -> bool:
        """A trace of compiled code shows a function's own table or variable by the statements that follow it."""
        if not self._edits.new.language.is_compiled or silent.at_import or not silent.parent:
            return False
        return silent is not silent.parent.block(silent.arm)[-1]

    def _note_deletion(self, gone: Statement, is_dead: bool = False) -> None:
        if gone.at_import or gone.is_silent or gone.scope in self._grown:
            return
        found = self._next_to(gone)
        runs = found if found and not found.at_import and not found.is_silent else None
        self._selection.delete(self._key, found.line if found else 1, Deletion(runs, is_dead))

    @property
    def is_rewritten(self) -> bool:
        """Whether so much changed that following each statement would take long, and select most values anyway."""
        edits = self._edits
        sides = ((edits.old, edits.removed), (edits.new, edits.added), (edits.new, edits.retyped))
        return sum(len(source.scopes[one.scope]) for source, changed in sides for one in changed) > _MOST_STEPS

    def follow(self, router: Router) -> None:
        edits = self._edits
        for statement in edits.removed:
            self._removed(router, statement)
        for statement in edits.added:
            self._added(router, statement)
        for statement in edits.retyped:
            self.inert.append(edits.changed_line(statement))
            for route in router.ways(Located(self._key, edits.new, statement)).own:
                self._selection.support(route)

    def _removed(self, router: Router, statement: Statement) -> None:
        edits = self._edits
        now = self._after.get(statement)
        line = edits.changed_line(now) if now else self._aim_at_gap(statement)
        located = Located(self.old_key, edits.old, statement)
        ways = self._by_entries(_ways(router, located, now), statement, now)
        if not now and router.knows(located):
            ways = replace(ways, why="deleted lines")
            if ways.own and all(route.by == UNREACHED for route in ways.own):
                self._note_deletion(statement, is_dead=True)
        self._take(ways, line)
        for user in ways.users[:_MOST_AIMED_USERS]:
            if user.source is not edits.old:
                self._selection.aim_near(user.key, user.statement)
            elif user.statement in self._after:
                self._selection.aim_near(self._key, self._after[user.statement])

    def _added(self, router: Router, statement: Statement) -> None:
        edits = self._edits
        located = Located(self._key, edits.new, statement)
        if statement in edits.moved and not statement.at_import:
            ways = router.arrivals(located, edits.moved)
        elif statement not in edits.before or statement.at_import:
            old = edits.before.get(statement)
            ways = self._by_entries(_ways(router, located, old), old, statement)
            if not statement.at_import and (route := self._into_rewritten_arm(router, located)):
                ways = replace(ways, own=[route], is_by_block=False)
        else:
            return  # It was edited in place, and what it was has been followed.
        line = edits.changed_line(statement)
        self._take(ways, line)
        aims = [self._selection.aim_near(user.key, user.statement) for user in ways.users[:_MOST_AIMED_USERS]]
        is_definition = edits.new.language.is_compiled and statement.at_import and statement.is_silent
        has_unknown_users = any(route is EVERYONE for route in ways.own)  # A known user's route may equal it.
        if is_definition and aims and len(aims) == len(ways.users) and not has_unknown_users:
            self._selection.definitions[self._key, line] = aims

    def _into_rewritten_arm(self, router: Router, located: Located) -> Route | None:
        """Where nothing of an arm is as it was, but its condition is, the same inputs still enter it."""
        top = located.statement
        while top.enclosing and not router.knows(located.at(top.enclosing)):
            top = top.enclosing
        head = top.enclosing
        if not head or head not in self._edits.before or top.role is Role.CASE:
            return None
        if any(router.knows(located.at(one)) for first in head.block(top.arm) for one in (first, *first.descendants())):
            return None
        former = self._edits.before[head].block(top.arm)
        return router.by_values(Located(self.old_key, self._edits.old, former[0])) if former else None

    def _by_entries(self, ways: Ways, old: Statement | None, new: Statement | None) -> Ways:
        """Where the map's values are words, an edited entry has those to lead to it. Else the run looks for them."""
        if not old or not new or not new.at_import or new.inside or new.imports:
            return ways
        words = changed_words(self._file, (self._edits.old, old), (self._edits.new, new))
        self._selection.entries.update(dict.fromkeys(words))
        known = self._selection.map.values if self._selection.map else {}
        if not words or not all(map(can_label, words)) or not any(map(is_word_value, known)):
            return ways
        own = [Route(VALUES, (word_value(word),), rate=100) for word in words]
        return replace(ways, why="entries of a table or a pattern", own=own, around=ways.around + ways.own)

    def _take(self, ways: Ways, line: int) -> None:
        self._selection.follow(ways, self._path, line)
        if not ways.own:
            self.inert.append(line)

    def _next_to(self, gone: Statement) -> Statement | None:
        siblings = gone.parent.block(gone.arm) if gone.parent else self._edits.old.scopes[""]
        at = siblings.index(gone) if gone in siblings else 0
        near = (*siblings[at:], *reversed(siblings[:at]), gone.parent)
        found = next((self._after[other] for other in near if other in self._after), None)
        return self._next_to(gone.parent) if gone.parent and not found else found

    def _aim_at_gap(self, gone: Statement) -> int:
        """Aims at the head's statement next to a deleted one, and returns its line."""
        found = self._next_to(gone)
        if not found:
            return 1
        if not found.at_import and not found.is_silent:
            self._selection.aim_near(self._key, found)
        return found.line
