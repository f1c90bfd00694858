"""A grammar's tokens, and what it takes for each to be read back as itself."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any

import regex

from compas_ci.errors import SpecError
from compas_ci.model.grammar import Alt, Expr, Literal, Pattern
from compas_ci.spec.notations.charsets import ALPHABET, escaped
from compas_ci.spec.notations.draft import any_case, nothing
from compas_ci.spec.patterns import pattern_drawer, spelled, width

_SAMPLES, _MORE_SAMPLES = 12, 300
"""Of a token's texts: as a rule, and if other tokens take most of them."""
_LEAST_SURVIVING = 0.3
"""With a smaller share of usable texts, drawing until one comes up could fail, so they are listed instead."""
_LONGEST_TRIED = 14
"""Of a sample whose continuations are tried. Nested repetitions take exponential time over a long one."""
_WORDLIKE = sum(1 << at for at, character in enumerate(ALPHABET) if character.isalnum() or character == "_")
_NOT_NESTABLE = re.compile(r"\\[1-9]|\(\?P")
"""Groups are counted and named across a whole expression, so one that refers to them cannot be part of another."""


@dataclass(eq=False)
class Token:
    """One rule of a lexer."""

    name: str
    source: str
    """The regular expression by which the lexer knows it."""
    forms: Sequence[tuple[str, str]]
    """What is drawn: one expression, or several with a label each."""
    mode: str = ""
    after: Sequence[str] = ("",)
    """The modes in which the lexer may go on."""
    is_skipped: bool = False
    is_certain: bool = True
    """False if a predicate decides whether it counts. Such a token takes no text from another."""
    stops_early: bool = False
    """Its first match counts, not its longest."""
    priority: int = 0
    """A higher one wins even with a shorter match."""
    rule: str = ""
    """The rule that it is written as, where several give one token."""
    samples: list[str] = field(default_factory=list)

    @cached_property
    def word(self) -> str | None:
        """Its one text, whatever the case."""
        return spelled(self.source)

    @cached_property
    def takes_any_case(self) -> bool:
        return bool(self.word and self.word.swapcase() != self.word and re.fullmatch(self.source, self.word.swapcase()))

    @cached_property
    def pattern(self) -> Any:
        """Unlike `re`, this can tell that a text is the beginning of a match."""
        return regex.compile(self.source)

    @cached_property
    def first(self) -> int:
        """The characters that it can begin with, as a mask over the alphabet."""
        if self.word is not None:
            return mask_of(self.word[:1] + self.word[:1].swapcase() * self.takes_any_case)
        return mask_of("".join(one for one in ALPHABET if self.pattern.fullmatch(one, partial=True)))


def mask_of(characters: str) -> int:
    """Any character outside the alphabet counts as its last."""
    return sum({1 << ALPHABET.find(character) % len(ALPHABET) for character in characters})


def labelled_forms(branches: Sequence[tuple[str, str | None]], whole: str) -> list[tuple[str, str]]:
    """A token's branches are features if each is a word, or has a name and is more than one character."""
    kept = [(label, source) for label, source in branches if source]
    is_told = all(spelled(source) or (label and width(source)[1] > 1) for label, source in kept)
    is_letters = all(re.fullmatch(r"\w", spelled(source) or "") for _, source in kept)
    return kept if len(kept) > 1 and is_told and not is_letters else [("", whole)]


def _draws(source: str, name: str, count: int) -> list[str]:
    draw = pattern_drawer(source, Random(0), name)
    return [draw().decode("utf-8", "surrogatepass") for _ in range(count)]


class Lexer:
    """One mode. Of two tokens that match the same text, the earlier wins."""

    def __init__(self, tokens: Sequence[Token], knows_context: bool) -> None:
        """A lexer that `knows_context` asks the parser what may come, so no token is ever wholly hidden."""
        self.tokens = tokens
        self._knows_context = knows_context
        self._order = {token: at for at, token in enumerate(tokens)}
        self._open = [token for token in tokens if token.word is None]
        self._words: dict[str, list[Token]] = {}
        self._next: dict[str, int] = {}
        """For each beginning of a word, the characters that go on with it."""
        for token in tokens:
            word = (token.word or "").lower()
            self._words.setdefault(word, []).append(token)
            for at in range(1, len(word)):
                self._next[word[:at]] = self._next.get(word[:at], 0) | mask_of(word[at] + word[at].upper())

    def winner(self, text: str) -> Token | None:
        """The token that this whole text is."""
        words = [one for one in self._words.get(text.lower(), ()) if one.takes_any_case or one.word == text]
        matching = words + [one for one in self._open if one.first & mask_of(text[:1]) and one.pattern.fullmatch(text)]
        return min((one for one in matching if one.is_certain), key=self._order.__getitem__, default=None)

    def _rivals(self, token: Token) -> Iterator[tuple[Token, str]]:
        """The earlier tokens that may take a text of this one, each with an expression for such texts."""
        for other in self.tokens[: self._order[token]]:
            if not other.is_certain or other.name == token.name or not other.first & token.first:
                continue
            if other.priority > token.priority:
                yield other, f"(?:{other.source})"
            elif other.word is None:
                yield other, rf"(?:{other.source})\Z"
            elif any(map(token.pattern.fullmatch, (other.word, other.word.lower(), other.word.upper()))):
                # Many real lexers take a keyword in any case, whatever their grammar says.
                yield other, escaped(other.word)

    def _guard(self, token: Token, samples: list[str]) -> str:
        """Matches the texts that must not be drawn."""
        words, others = [], []
        if token.stops_early and not _NOT_NESTABLE.search(token.source):
            others.append(rf"(?>{token.source})[\s\S]")
        for rival, source in self._rivals(token):
            if rival.word is not None and rival.priority <= token.priority:
                words.append(source)
            elif _NOT_NESTABLE.search(source):
                continue
            elif (
                not self._knows_context or sum(map(bool, map(regex.compile(source).match, samples))) < len(samples) / 2
            ):
                others.append(source)
        return "|".join([rf"(?i:{'|'.join(words)})\Z"] * bool(words) + others)

    def _form(self, token: Token, source: str) -> Expr:
        if (word := spelled(source)) is not None:
            return self._word(token, word, source)
        samples = _draws(source, token.name, _SAMPLES)
        guard = self._guard(token, samples)

        def usable(texts: list[str]) -> list[str]:
            # Keywords are many and seldom drawn, so compiling them all would only cost time.
            rest = re.sub(r"^\(\?i:[\w|]+\)\\Z\|?", "", guard) if len(set(texts)) > _SAMPLES // 2 else guard
            return [text for text in texts if text and not (rest and regex.match(rest, text))]

        kept = usable(samples)
        if len(kept) < 2 * _LEAST_SURVIVING * _SAMPLES:
            kept = usable(_draws(source, token.name, _MORE_SAMPLES))
            if len(kept) < _LEAST_SURVIVING * _MORE_SAMPLES:
                kept = [text for text in dict.fromkeys(kept) if not (guard and regex.match(guard, text))][:_SAMPLES]
                if kept or not self._knows_context:
                    token.samples += kept
                    return Pattern("|".join(map(escaped, kept))) if kept else nothing()
                kept, guard = samples, ""
        token.samples += kept[:_SAMPLES]
        return Pattern(source, "|".join([guard] * bool(guard) + [r"\Z"] * bool(token.pattern.fullmatch(""))))

    def _word(self, token: Token, word: str, source: str) -> Expr:
        winner = self.winner(word)
        is_hidden = winner and winner.name != token.name and self._order[winner] < self._order[token]
        if is_hidden and not self._knows_context:
            return nothing()
        token.samples.append(word)
        return any_case(word) if re.fullmatch(source, word.swapcase()) else Literal(word)

    def text(self, token: Token) -> Expr | None:
        """What to draw for a token; None if no text would be read as it."""
        forms = []
        for label, source in token.forms:
            try:
                form = self._form(token, source)
            except SpecError:  # No draw met its lookarounds.
                continue
            if not isinstance(form, Alt):
                forms.append((label, form))
        if len(forms) < 2:
            return forms[0][1] if forms else None
        return Alt(tuple(form for _, form in forms), labels=tuple(label for label, _ in forms))

    def extending(self, token: Token) -> int:
        """The characters that could be read as more of the token, or make it the beginning of another."""
        mask = 0
        by_length = sorted(token.samples, key=len)
        for text in [text for text in by_length if len(text) <= _LONGEST_TRIED] or by_length[:2]:
            mask |= self._next.get(text.lower(), 0)
            # `1` and `a` may be two tokens to the grammar, and still one mistake to a real parser.
            mask |= _WORDLIKE if mask_of(text[-1:]) & _WORDLIKE else 0
            for other in self._open:
                is_begun = other.first & mask_of(text[:1]) and other.pattern.fullmatch(text, partial=True)
                if is_begun and not (other is token and token.stops_early and _is_closed(text)):
                    mask |= _continuations(other, text, mask)
        return mask


def _is_closed(text: str) -> bool:
    """Whether a token's text ends in a quote or the like, after which a lazy match cannot go on."""
    return len(text) > 1 and text[-1] in "\"'`/>" and text[0] != text[1]


def _continuations(token: Token, text: str, known: int) -> int:
    untried = (one for at, one in enumerate(ALPHABET) if not known >> at & 1)
    return mask_of("".join(one for one in untried if token.pattern.fullmatch(text + one, partial=True)))
