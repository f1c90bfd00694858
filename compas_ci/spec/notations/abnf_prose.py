"""The one kind of prose that RFCs use as notation: `<any CHAR except CR and LF>`."""

import re
from collections.abc import Callable, Mapping

from compas_ci.model.grammar import Alt, Expr, Literal, Pattern, Ref
from compas_ci.spec.notations.charsets import class_source, merged
from compas_ci.spec.notations.draft import Draft

_TERM = r'(?:"[^"]"|[A-Za-z][\w-]*)'
_JOINT = r"(?:,? (?:and|or) |, )"
_EXCEPTING = re.compile(rf"<any ({_TERM}),? (?:except|excluding) ({_TERM}(?:{_JOINT}{_TERM})*)>")
_ASCII = frozenset(map(chr, range(128)))


class _Unknown(Exception):
    """A rule is not defined, is other prose, or leads back to itself."""


class _Sets:
    """The texts of one ASCII character that each rule can have."""

    def __init__(self, draft: Draft, prose: Mapping[str, str], named: Callable[[str], str]) -> None:
        self._draft = draft
        self._prose = prose
        self._named = named
        self._known: dict[str, frozenset[str] | None] = {}

    def of_rule(self, name: str) -> frozenset[str]:
        if name not in self._known and name in self._draft.rules:
            self._known[name] = None
            is_prose = name in self._draft.textless
            self._known[name] = self._of_prose(self._prose[name]) if is_prose else self._of(self._draft.rules[name])
        found = self._known.get(name)
        if found is None:
            raise _Unknown
        return found

    def _of_prose(self, text: str) -> frozenset[str]:
        found = _EXCEPTING.fullmatch(text)
        if not found:
            raise _Unknown
        holes = re.findall(rf"({_TERM})(?:{_JOINT}|$)", found[2])
        return self._of_term(found[1]).difference(*map(self._of_term, holes))

    def _of_term(self, term: str) -> frozenset[str]:
        is_quoted = term.startswith('"')
        return frozenset((term[1].lower(), term[1].upper())) if is_quoted else self.of_rule(self._named(term))

    def _of(self, expr: Expr) -> frozenset[str]:
        match expr:
            case Ref():
                return self.of_rule(expr.name)
            case Alt():
                return frozenset().union(*map(self._of, expr.items))
            case Literal():
                return _ASCII & {expr.value}
            case Pattern(source=str(source)):
                return frozenset(filter(re.compile(source).fullmatch, _ASCII))
            case Pattern(source=bytes(source)):
                return frozenset(one for one in _ASCII if re.fullmatch(source, one.encode()))
        raise _Unknown


def read_prose(draft: Draft, prose: Mapping[str, str], named: Callable[[str], str]) -> None:
    """Defines those symbols whose prose is of that kind. `named` gives the symbol of a rule's name."""
    sets = _Sets(draft, prose, named)
    for name in list(draft.textless):
        try:
            points = list(map(ord, sets.of_rule(name)))
        except _Unknown:
            continue
        if points:
            del draft.textless[name]
            draft.rules[name] = Pattern(class_source(merged(zip(points, points, strict=True))))
            draft.doubt(
                draft.places[name], "prose of the form `<any A except B>` is read as a set of ASCII characters."
            )
