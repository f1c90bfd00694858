"""The `where` clauses of a spec as plain data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Search:
    """A selection of subtrees.

    `rule` is `<name>`; `child` is `base.inner`; `below` is `base..inner`; `item` is
    `base[index]`; `star` is `*base`; `count` is `|base|`; `select` is `base{...}`, whose `index`
    holds (name, direct, slice) triples.
    """

    kind: Literal["rule", "child", "below", "item", "star", "count", "select"]
    name: str = ""
    base: "Search | None" = None
    inner: "Search | None" = None
    index: Any = None

    def names(self) -> Iterator[str]:
        """The symbols that the search mentions; the last is the one it ends on."""
        for part in (self.base, self.inner):
            if part:
                yield from part.names()
        if self.name:
            yield self.name
        if self.kind == "select":
            yield from (name for name, _, _ in self.index)


@dataclass(frozen=True, slots=True)
class Code:
    """A Python expression whose placeholder variables stand for searches."""

    text: str
    searches: tuple[tuple[str, Search], ...] = ()


@dataclass(frozen=True, slots=True)
class Test:
    code: Code


@dataclass(frozen=True, slots=True)
class Compare:
    operator: str
    left: Code
    right: Code


@dataclass(frozen=True, slots=True)
class Junction:
    """`and` where `every` is set, else `or`."""

    every: bool
    parts: tuple["Formula", ...]


@dataclass(frozen=True, slots=True)
class Quantified:
    """`forall` where `every` is set, else `exists`. `bound` is `<symbol>` or a Python name."""

    every: bool
    bound: str
    search: Search
    body: "Formula"


Formula = Test | Compare | Junction | Quantified


@dataclass(frozen=True, slots=True)
class Clause:
    text: str
    """As the spec has it."""
    place: str
    formula: Formula
    soft: bool = False
    """`minimizing` or `maximizing`: a wish that makes no input invalid."""


def atoms(formula: Formula) -> Iterator[Formula]:
    """The formula and all that it is made of."""
    yield formula
    if isinstance(formula, Junction):
        for part in formula.parts:
            yield from atoms(part)
    elif isinstance(formula, Quantified):
        yield from atoms(formula.body)


def codes(formula: Formula) -> Iterator[Code]:
    for atom in atoms(formula):
        if isinstance(atom, Test):
            yield atom.code
        elif isinstance(atom, Compare):
            yield from (atom.left, atom.right)


def searches(formula: Formula) -> list[Search]:
    ranges = [atom.search for atom in atoms(formula) if isinstance(atom, Quantified)]
    return ranges + [search for code in codes(formula) for _, search in code.searches]


def has_index(formula: Formula) -> bool:
    """Whether the formula picks children by position."""
    pending = searches(formula)
    for search in pending:
        pending += [part for part in (search.base, search.inner) if part]
    return any(search.kind == "item" for search in pending)


def mentioned(formula: Formula) -> set[str]:
    """The symbols that a formula names, bound ones included."""
    return {name for search in searches(formula) for name in search.names()}
