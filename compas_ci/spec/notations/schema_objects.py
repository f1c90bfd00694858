"""The text of a JSON object, with the commas right whichever of its optional members it has."""

from collections.abc import Sequence
from typing import NamedTuple

from compas_ci.model.grammar import Alt, Expr, Literal, Pattern, Ref, Seq
from compas_ci.spec.notations.draft import Draft, nothing, ref, sequence, symbol

_USUAL_MEMBERS = 2
"""Optional ones in an object, however many it may have."""
_SIDES = ("absent", "present")


class Member(NamedTuple):
    rule: str
    """That of the name with its value."""
    feature: str = ""
    """Empty if the member is required."""


class Objects:
    def __init__(self, draft: Draft, place: str) -> None:
        self._draft = draft
        self._place = place
        self._rules: dict[tuple[object, ...], str] = {}

    def _rule(self, key: tuple[object, ...], wish: str, body: Expr) -> str:
        """The variants of one object share most of their rules."""
        if key not in self._rules:
            self._rules[key] = self._draft.fresh(symbol(wish))
            self._draft.define(self._rules[key], body, self._place)
        return self._rules[key]

    def member(self, name: Literal | Pattern, value: Ref) -> str:
        text = name.value if isinstance(name, Literal) else name.source
        return self._rule((text, value.name), f"{value.name}_member", Seq((name, Literal(": "), value)))

    def text(self, members: Sequence[Member], may_be_empty: bool) -> Expr:
        required = [member for member in members if not member.feature]
        optional = [member for member in members if member.feature]
        absence = max(len(optional) / _USUAL_MEMBERS - 1, 1)
        items: list[Expr] = [part for member in required for part in (Literal(", "), ref(member.rule))]
        del items[:1]
        items += [_later(member, absence) for member in optional] if required else []
        if not required:
            items = [self._first_and_later(optional, absence, may_be_empty)]
        return sequence([Literal("{"), *items, Literal("}")])

    def _first_and_later(self, members: Sequence[Member], absence: float, may_be_empty: bool) -> Expr:
        """No comma stands before the first member, and any may be the first. Both chains are built from the end."""
        first: Expr = Literal("") if may_be_empty else nothing()
        later = ""
        for number, member in enumerate(reversed(members), 1):
            present = sequence([ref(member.rule), ref(later) if later else Literal("")])
            choice = Alt((first, present), member.feature, _SIDES, (min(number, absence), 1))
            key = (member, later, absence, may_be_empty)
            first = ref(self._rule(key, f"from_{member.feature}", choice))
            if number < len(members):
                rest = sequence([_later(member, absence), ref(later) if later else Literal("")])
                later = self._rule(key[:-1], f"then_{member.feature}", rest)
        return first


def _later(member: Member, absence: float) -> Alt:
    return Alt((Literal(""), Seq((Literal(", "), ref(member.rule)))), member.feature, _SIDES, (absence, 1))
