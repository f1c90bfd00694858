"""Putting tokens into rules, with a separator wherever the next token could run into one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from compas_ci.model.grammar import Alt, Expr, Grammar, Literal, Ref, Repeat, Rule, Seq, sites
from compas_ci.model.shape import Shape
from compas_ci.spec.notations.charsets import ALPHABET
from compas_ci.spec.notations.draft import GAP, Draft, rebuilt, ref, sequence
from compas_ci.spec.notations.keywords import prefer_plain_names
from compas_ci.spec.notations.lexing import Lexer, Token, mask_of

_ANY = (1 << len(ALPHABET)) - 1
_EMPTY = 1 << len(ALPHABET)
"""Among the characters that a site can begin with: it may have no text at all."""
_FIRST_MODE = _EMPTY << 1
"""From this bit on: the modes of the lexer that have a token which the site can begin with."""
_SEPARATORS = (" ", "\n", "\t")
_PLAIN_GAPS = 15
"""For each gap with a comment or other skipped text in it."""
_AIRY = (",", ";")
"""People put a space after these, and inputs read better with one."""


def is_inline(name: str) -> bool:
    """A token that a rule spells out has its quoted text for a name, and gets no rule."""
    return name[:1] in "'\"/"


def _following(draft: Draft, first: Mapping[str, int]) -> dict[Expr, int]:
    """For each site, the characters that can come next. `first` has those that each token can begin with."""
    rules = {name: Rule(name, draft.rules.get(name) or Literal("")) for name in draft.reached(draft.rules)}
    rules[""] = Rule("", Alt(tuple(map(ref, rules))))
    shape = Shape(Grammar("", ref(""), rules))

    def begins(expr: Expr, table: Mapping[Expr, int]) -> int:
        if isinstance(expr, Ref) and expr.name and (expr.name not in draft.rules or expr.name in draft.textless):
            return first.get(expr.name, _ANY)
        if isinstance(expr, Seq):
            mask = _EMPTY
            for item in expr.items:
                mask = mask & ~_EMPTY | table[item] if mask & _EMPTY else mask
            return mask
        mask = _EMPTY * (isinstance(expr, Literal) or (isinstance(expr, Repeat) and not expr.low))
        for part in shape.below[expr]:
            mask |= table[part]
        return mask

    beginnings = shape.solve(0, begins)
    following = dict.fromkeys(shape.order, 0)
    pending = dict.fromkeys(shape.order)
    while pending:
        expr, _ = pending.popitem()
        mask = following[expr] | (beginnings[expr] & ~_EMPTY if isinstance(expr, Repeat) and expr.high != 1 else 0)
        for part in reversed(shape.below[expr]):
            if mask & ~following[part]:
                following[part] |= mask
                pending[part] = None
            if isinstance(expr, Seq):
                mask = beginnings[part] & ~_EMPTY | (mask if beginnings[part] & _EMPTY else 0)
    return following


class _Spacer:
    def __init__(self, draft: Draft, lexers: Mapping[str, Lexer]) -> None:
        self._draft = draft
        self._lexers = lexers
        self._gap = draft.fresh(GAP)
        self._extending: dict[Token, int] = {}
        self._skipped = {
            mode: [text for text in _SEPARATORS if (token := lexer.winner(text)) and _stays(token)]
            for mode, lexer in lexers.items()
        }
        self.has_gap = False

    def _extends(self, token: Token) -> int:
        if token not in self._extending:
            self._extending[token] = self._lexers[token.mode].extending(token)
        return self._extending[token]

    def _separator(self, token: Token) -> str:
        """One that ends the token if possible: a space after `ORDER` is harmless, though `ORDER BY` be a token."""
        usable = [text for text in _SEPARATORS if all(text in self._skipped.get(mode, ()) for mode in token.after)]
        safe = [text for text in usable if not self._extends(token) & mask_of(text)]
        return next(iter(usable if token.word else safe), "")

    def _way_out(self, token: Token, following: int) -> str:
        """Skipped text that leaves a mode in which no next token is known, as a line's end often does."""
        modes = [mode for at, mode in enumerate(self._lexers) if following & _FIRST_MODE << at]
        if not modes or len(token.after) > 1 or token.after[0] in modes or token.after[0] not in self._lexers:
            return ""
        exits = {text: self._lexers[token.after[0]].winner(text) for text in _SEPARATORS}
        return next((text for text, one in exits.items() if one and one.is_skipped and set(one.after) & {*modes}), "")

    def after(self, token: Token, following: int) -> Expr:
        """The gap after a token, if it needs one before these characters."""
        if way_out := self._way_out(token, following):
            return Literal(way_out)
        is_needed = following and (token.word in _AIRY or self._extends(token) & following)
        separator = self._separator(token) if is_needed else ""
        if separator and list(token.after) == [""] and separator == self._skipped[""][0]:
            self.has_gap = True
            return ref(self._gap)
        return Literal(separator)

    def define_gap(self, place: str) -> None:
        """Mostly a space, and at times a comment or whatever else the lexer skips."""
        lexer = self._lexers[""]
        space = "".join(self._skipped[""][:1])
        others: dict[str, Expr] = {}
        for token in filter(_stays, lexer.tokens):
            text = lexer.text(token) if token.is_certain and token.name not in others else None
            is_blank = all(sample.isspace() for sample in token.samples)
            if text and (is_blank or not space or self._separator(token) or not self._extends(token)):
                name = self._draft.fresh("ignored") if is_inline(token.name) else token.name
                self._draft.define(name, text, self._draft.places.get(token.name) or place)
                ending = "" if is_blank else self._separator(token)
                if ending or is_blank or not self._extends(token):
                    others[name] = sequence([Literal("" if is_blank else space), ref(name), Literal(ending)])
        plain = [Literal(space) for _ in range(_PLAIN_GAPS * len(others) or 1)]
        labels = ("space" if space else "none",) * len(plain) + tuple(others)
        self._draft.define(self._gap, Alt((*plain, *others.values()), labels=labels) if others else plain[0], place)
        if others and not self.has_gap:
            start = self._draft.start
            self._draft.rules[start] = sequence([Repeat(ref(self._gap), 0, 1), self._draft.rules[start]])


def _stays(token: Token) -> bool:
    return token.is_skipped and list(token.after) == [token.mode]


def place_tokens(draft: Draft, tokens: Sequence[Token], knows_context: bool) -> None:
    """Defines the tokens that the draft's rules use. They come in the order in which they win."""
    modes = dict.fromkeys(["", *(token.mode for token in tokens)])
    lexers = {mode: Lexer([token for token in tokens if token.mode == mode], knows_context) for mode in modes}
    used = {site.name for body in draft.rules.values() for site in sites(body) if isinstance(site, Ref)}
    texts: dict[str, list[tuple[Token, Expr]]] = {token.name: [] for token in tokens if token.name in used}
    for token in (token for token in tokens if token.name in used and not token.is_skipped):
        found = texts[token.name]
        # Which mode the lexer is in is not known here, so a token is drawn as its first mode has it.
        if (not found or found[0][0].mode == token.mode) and (text := lexers[token.mode].text(token)):
            found.append((token, text))
    prefer_plain_names(draft, {token.name for token in tokens if token.word and token.word.isidentifier()})
    rules = dict(draft.rules)
    for name in (name for name, found in texts.items() if not found):
        draft.lack(
            name, draft.places[name], f"the lexer never hands the parser {name if is_inline(name) else f'`{name}`'}"
        )
    first = {name: reduce(or_, (token.first for token, _ in found)) for name, found in texts.items() if found}
    for token in (token for token in tokens if token.name in first):
        first[token.name] |= _FIRST_MODE << list(modes).index(token.mode)
    following = _following(draft, first)
    spacer = _Spacer(draft, lexers)

    def placed(leaf: Expr) -> Expr:
        if not isinstance(leaf, Ref) or not (found := texts.get(leaf.name)):
            return leaf
        gaps = [spacer.after(token, following[leaf]) for token, _ in found]
        gap = next((gap for gap in gaps if not isinstance(gap, Literal) or gap.value), gaps[0])
        return sequence([rebuilt(found[0][1], replace) if is_inline(leaf.name) else leaf, gap])

    draft.rules |= {name: rebuilt(body, placed) for name, body in rules.items()}
    for name, found in texts.items():
        if found and not is_inline(name):
            choice = Alt(tuple(text for _, text in found), labels=tuple(token.rule for token, _ in found))
            draft.define(name, choice if len(found) > 1 else found[0][1], draft.places[name])
    spacer.define_gap(draft.places[draft.start])
