"""The lexer rules of an ANTLR grammar as tokens, each with a regular expression."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import regex

from compas_ci.errors import SpecError, did_you_mean
from compas_ci.spec.notations.antlr_files import Source, Written, mode_name
from compas_ci.spec.notations.charsets import (
    EVERYTHING,
    both_cases,
    class_source,
    complement,
    escaped,
    merged,
    narrowed,
    property_ranges,
)
from compas_ci.spec.notations.draft import Draft, symbol
from compas_ci.spec.notations.lexing import Token, labelled_forms
from compas_ci.spec.patterns import Ranges

PATTERN_LIMIT = 200_000
"""Characters in one token's regular expression, with all its fragments written out."""
_CHARACTER = re.compile(r"\\u\{([0-9a-fA-F]+)\}|\\u([0-9a-fA-F]{4})|\\([pP])\{([^}]*)\}|\\(.)|(.)", re.DOTALL)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}
_RUN = re.compile(r"\[(?:\\.|[^]\\])+\]\+")
_LAZY = re.compile(r"(?<!\\)[*+?]\?")
_MOST_NESTED = 2
"""How often a lexer rule may be open at once. A regular expression cannot recurse."""

Piece = Ranges | str | None
"""A set of characters, any other regular expression, or None for what no text matches."""


def _character(found: re.Match[str]) -> str:
    if digits := found[1] or found[2]:
        return chr(min(int(digits, 16), 0x10FFFF))
    return _ESCAPES.get(found[5], found[5]) if found[5] else found[0]


def unquoted(literal: str) -> str:
    text = _CHARACTER.sub(_character, literal[1:-1])
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _set_members(text: str, place: str) -> Ranges:
    ranges: list[tuple[int, int]] = []
    items = list(_CHARACTER.finditer(text[1:-1]))
    while items:
        found = items.pop(0)
        if found[3]:
            try:
                members = property_ranges(found[4])
            except regex.error:
                raise SpecError(f"{place}: `{found[0]}` is no Unicode property that we know.") from None
            ranges += members if found[3] == "p" else complement(members)
            continue
        last = found
        if len(items) > 1 and items[0][0] == "-" and not items[1][3]:
            last = items[1]
            del items[:2]
        ranges.append((ord(_character(found)), ord(_character(last))))
    return merged(ranges)


def code_in(node: Any) -> Iterator[tuple[Any, bool]]:
    """Each action at or below a node, and whether it is a predicate."""
    for child in getattr(node, "children", None) or ():
        if type(child).__name__ == "ActionBlockContext":
            yield child, bool(hasattr(node, "QUESTION") and node.QUESTION())
        else:
            yield from code_in(child)


class _Translator:
    def __init__(self, source: Source, with_blanks: bool) -> None:
        """`with_blanks` is for what the lexer knows, as opposed to what is drawn."""
        self._rules = source.lexer_rules
        self._with_blanks = with_blanks
        self._open: list[str] = []
        self._known: dict[tuple[str, tuple[str, ...]], Piece] = {}
        self._recursive: set[str] = set()

    def text(self, piece: Piece) -> str | None:
        if not isinstance(piece, tuple):
            return piece
        ranges = narrowed(piece, self._with_blanks)
        if len(ranges) == 1 and ranges[0][0] == ranges[0][1]:
            return escaped(chr(ranges[0][0]))
        return class_source(ranges) if ranges else None

    def branch(self, name: str, alternative: Any) -> Piece:
        self._open = [name]
        return self._sequence(alternative, self._rules[name])

    def either(self, pieces: list[Piece]) -> Piece:
        sets = [piece for piece in pieces if isinstance(piece, tuple)]
        others = [piece for piece in pieces if isinstance(piece, str)]
        union = merged(pair for ranges in sets for pair in ranges)
        if not others:
            return union or None
        texts = [text for text in (self.text(union), *others) if text is not None]
        return texts[0] if len(texts) == 1 else f"(?:{'|'.join(texts)})"

    def _sequence(self, alternative: Any, rule: Written) -> Piece:
        elements = alternative.lexerElements().lexerElement() if alternative.lexerElements() else []
        pieces = [self._element(element, rule) for element in elements if not element.actionBlock()]
        if len(pieces) == 1:
            return pieces[0]
        texts = [self.text(piece) for piece in pieces]
        if sum(len(text or "") for text in texts) > PATTERN_LIMIT:
            raise SpecError(f"{rule.place()}: written out, this token is longer than the limit of {PATTERN_LIMIT:,}.")
        return None if None in texts else "".join(filter(None, texts))

    def _element(self, element: Any, rule: Written) -> Piece:
        if block := element.lexerBlock():
            piece = self.either([self._sequence(one, rule) for one in block.lexerAltList().lexerAlt()])
        else:
            piece = self._atom(element.lexerAtom(), rule)
        if not element.ebnfSuffix():
            return piece
        suffix: str = element.ebnfSuffix().getText()
        text = self.text(piece)
        if not text:
            return text if suffix.startswith("+") else ""
        if suffix in "*+" and _RUN.fullmatch(text):
            return text[:-1] + suffix  # `([0-9]+)*` as it stands takes exponential time to fail.
        return (text if isinstance(piece, tuple) else f"(?:{text})") + suffix

    def _atom(self, atom: Any, rule: Written) -> Piece:
        """A lexer's atom, or an element of a set."""
        written = atom.start.text
        if written == ".":
            return EVERYTHING
        if written == "~":
            negated = atom.notSet()
            elements = negated.blockSet().setElement() if negated.blockSet() else [negated.setElement()]
            pieces = [self._atom(element, rule) for element in elements]
            return complement(tuple(pair for piece in pieces if isinstance(piece, tuple) for pair in piece))
        if written[0] not in "'[":
            return self._reference(written, rule, atom)
        if written[0] == "[":
            ranges = _set_members(written, rule.place(atom))
        elif atom.characterRange():
            ranges = ((ord(unquoted(written)[:1] or "\0"), ord(unquoted(atom.stop.text)[:1] or "\0")),)
        elif len(text := unquoted(written)) == 1:
            ranges = ((ord(text), ord(text)),)
        else:
            return literal_source(text, rule.ignores_case)
        return both_cases(ranges) if rule.ignores_case else ranges

    def _reference(self, name: str, user: Written, node: Any) -> Piece:
        if name == "EOF":
            return None
        if name not in self._rules:
            raise SpecError(f"{user.place(node)}: `{name}` is not defined.{did_you_mean(name, self._rules)}")
        if name in self._open:
            self._recursive.update(self._open[self._open.index(name) :])
            if sum(self._open.count(one) - 1 for one in set(self._open)) >= _MOST_NESTED - 1:
                return None
        rule = self._rules[name]
        key = (name, tuple(sorted(one for one in self._open if one in self._recursive)))
        if key not in self._known:
            self._open.append(name)
            self._known[key] = self.either([self._sequence(one, rule) for one in _alternatives(rule)])
            self._open.pop()
        return self._known[key]


def literal_source(text: str, ignores_case: bool) -> str:
    return f"(?i:{escaped(text)})" if ignores_case else escaped(text)


def _alternatives(rule: Written) -> list[Any]:
    return list(rule.tree.lexerRuleBlock().lexerAltList().lexerAlt())


def only_literal(rule: Written) -> str | None:
    """A parser rule may write such a token by its text."""
    first, *others = _alternatives(rule)
    elements = first.lexerElements() if not others and not rule.tree.FRAGMENT() else None
    parts = [one for one in elements.lexerElement() if not one.actionBlock()] if elements else []
    return parts[0].getText() if len(parts) == 1 and parts[0].start is parts[0].stop else None


@dataclass
class _Commanded:
    token: Token
    commands: dict[str, str]

    @property
    def target(self) -> str | None:
        written = self.commands.get("pushMode") or self.commands.get("mode")
        return None if written is None else mode_name(written)


def _commanded(source: Source, draft: Draft) -> Iterator[_Commanded]:
    known, drawn = _Translator(source, with_blanks=True), _Translator(source, with_blanks=False)
    for name, rule in source.lexer_rules.items():
        if rule.tree.FRAGMENT():
            continue
        alternatives = _alternatives(rule)
        listed = [
            one for branch in alternatives if branch.lexerCommands() for one in branch.lexerCommands().lexerCommand()
        ]
        commands = {
            one.start.text: one.lexerCommandExpr().getText() if one.lexerCommandExpr() else "" for one in listed
        }
        draft.places.setdefault(symbol(name), rule.place())
        whole = known.text(known.either([known.branch(name, one) for one in alternatives]))
        pieces = [drawn.branch(name, one) for one in alternatives]
        if not whole:
            continue
        branches = [(_label(one), drawn.text(piece)) for one, piece in zip(alternatives, pieces, strict=True)]
        token = Token(
            symbol(commands.get("type") or name),
            whole,
            labelled_forms(branches, drawn.text(drawn.either(pieces)) or whole),
            rule.mode,
            is_skipped="skip" in commands or commands.get("channel", "0") not in ("0", "DEFAULT_TOKEN_CHANNEL"),
            is_certain=not any(is_predicate for _, is_predicate in code_in(rule.tree)),
            stops_early=bool(_LAZY.search(whole)),
            rule=name,
        )
        draft.places.setdefault(token.name, rule.place())
        yield _Commanded(token, commands)


def _label(alternative: Any) -> str:
    """The fragment that a branch consists of."""
    text = alternative.lexerElements().getText() if alternative.lexerElements() else ""
    return text if text.isidentifier() else ""


def _joined(last: Token, tokens: list[_Commanded]) -> Token:
    """With `more`, a token's text begins in another mode. It is then lexed as if all of it were there."""
    entries = [one for one in tokens if one.target == last.mode != one.token.mode]
    if not entries or any("more" not in one.commands for one in entries):
        return last
    loops = [one.token for one in tokens if "more" in one.commands and one.token.mode == last.mode and not one.target]
    entry = entries[0].token

    def drawn(token: Token) -> str:
        return f"(?:{'|'.join(source for _, source in token.forms)})"

    known = f"(?:{'|'.join(one.source for one in loops)})*?" if loops else ""
    middle = f"(?:{'|'.join(map(drawn, loops))})*" if loops else ""
    whole = f"(?:{entry.source}){known}(?:{last.source})"
    return replace(
        last, source=whole, forms=[("", drawn(entry) + middle + drawn(last))], mode=entry.mode, stops_early=True
    )


def tokens_of(source: Source, draft: Draft) -> list[Token]:
    found = list(_commanded(source, draft))
    for one in found:
        mode = one.token.mode
        if one.target is not None:
            one.token.after = (one.target,)
        elif "popMode" in one.commands:
            pushers = (other.token.mode for other in found if "pushMode" in other.commands and other.target == mode)
            one.token.after = tuple(dict.fromkeys(pushers)) or ("",)
        else:
            one.token.after = (mode,)
    return [_joined(one.token, found) if one.token.mode else one.token for one in found if "more" not in one.commands]
