"""Which part of a change a symptom goes back to. Its place cannot tell: many bugs end in one refusal."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from compas_ci.execution.layout import Layout
from compas_ci.execution.sides import Sides
from compas_ci.languages.source import Statement

Mark = tuple[str, ...]
"""A statement as its file, function and fingerprint; or, for a command, the first words of a complaint."""
Marks = frozenset[Mark]


@dataclass(frozen=True)
class Blame:
    marks: Marks = frozenset()
    is_traced: bool = False
    """The input ran the marks. If it ran no changed code, they are what no trace can show."""
    is_whole_change: bool = False
    """The change is one statement, or the deletion of one with all that it held."""
    is_complaint: bool = False

    @property
    def names_change(self) -> bool:
        return bool(self.marks) and not self.is_complaint

    @property
    def is_telling(self) -> bool:
        """Whether another bug would have other marks. If not, only the needed values tell the two apart."""
        return self.is_traced or self.is_whole_change


@dataclass(frozen=True)
class ChangedCode:
    by_point: Mapping[int, Mark] = field(default_factory=dict)
    """The new and edited statements that run after import."""
    at_import: Marks = frozenset()
    deleted: Marks = frozenset()
    deleted_within: Marks = frozenset()
    """Those of the deleted statements that stood inside another one."""

    def has(self, mark: Mark) -> bool:
        return mark in self.by_point.values()

    def blame(self, points: Iterable[int]) -> Blame:
        """For an input that reached these points."""
        ran = frozenset(self.by_point[point] for point in points if point in self.by_point)
        unseen = self.at_import | self.deleted
        edits = len(self.by_point) + len(unseen - self.deleted_within)
        return Blame(ran or unseen, is_traced=bool(ran), is_whole_change=edits == 1)


def _marks(layout: Layout, key: str) -> Counter[Mark]:
    source = layout.source(key)
    return Counter((key, one.scope, one.fingerprint) for one in (source.statements if source else ()))


def _deleted(head: Layout, base: Layout) -> Iterator[Mark]:
    """Of each function that has fewer statements than it had. Other losses are edits, which a trace shows."""
    for key, file in base.files.items():
        if key in head.files and head.files[key].read_bytes() == file.read_bytes():
            continue
        old = _marks(base, key)
        new = _marks(head, key)
        sizes = Counter(mark[1] for mark in old.elements())
        shrunk = sizes - Counter(mark[1] for mark in new.elements())
        yield from ((*mark, "deleted") for mark in old - new if mark[1] in shrunk)


def _within(base: Layout, deleted: Marks) -> Iterator[Mark]:
    for key in {mark[0] for mark in deleted}:
        source = base.source(key)
        for one in source.statements if source else ():
            if one.enclosing and (key, one.scope, one.enclosing.fingerprint, "deleted") in deleted:
                yield key, one.scope, one.fingerprint, "deleted"


def changed_code(
    sides: Sides, statements: Mapping[tuple[str, int], Statement], points: Mapping[tuple[str, int], int]
) -> ChangedCode:
    """`statements` are the head's changed ones by file and line, and `points` numbers those that are traced."""
    if not sides.base or sides.head.subject.command:
        return ChangedCode()
    marks = {place: (place[0], one.scope, one.fingerprint) for place, one in statements.items()}
    deleted = frozenset(_deleted(sides.head, sides.base))
    return ChangedCode(
        {point: marks[place] for place, point in points.items() if not statements[place].at_import},
        frozenset(marks[place] for place, one in statements.items() if one.at_import),
        deleted,
        deleted.intersection(_within(sides.base, deleted)),
    )
