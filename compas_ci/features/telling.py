"""Names for reviewers: a label or a keyword says what a branch is, and white space or a comma does not."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from enum import IntEnum
from random import Random
from typing import NamedTuple

from compas_ci.errors import SpecError
from compas_ci.features.naming import Namer, distinct, literal_name, signature
from compas_ci.model.grammar import Alt, Bit, Call, Expr, Literal, Pattern, Ref, Repeat, parts, sites
from compas_ci.model.shape import Shape
from compas_ci.spec.patterns import characters, pattern_drawer, spelled

_SPACING_NAME = re.compile(r"(?i)_*((opt|c|[obr]?ws|wsp|sp|spaces?|whitespace|blank|c?fws|skipped)_*\d*)*")
_PUNCTUATION = frozenset("()[]{},;:.\"'`")
_ENCLOSURES = {"()": "parens", "[]": "brackets", "{}": "braces"}
_MOST_SITES = 40
"""A rule that leads to more is neither a keyword nor a sign."""
_SAMPLES = 8
_CLASSES = {"digits": r"\d+", "number": r"[-+]?[\d.]+([eE][-+]?\d+)?", "letters": r"[^\W\d_]+", "word": r"[\w-]+"}
_CLASSES |= {"spaces": r"\s+", "quoted": r"([\"']).*\1"}
_DIGEST = re.compile(r"_[0-9a-f]{4}$")


class Kind(IntEnum):
    """Of a word, the most telling first."""

    KEYWORD = 0
    SYMBOL = 1
    OPERATOR = 2
    OWN_RULE = 3
    PUNCTUATION = 4
    SPACING = 5


class Word(NamedTuple):
    text: str
    kind: Kind
    is_optional: bool = False
    sign: str = ""
    """For punctuation, the character."""


def _kind_of(text: str) -> Kind:
    bare = text.strip()
    if not bare or bare in _PUNCTUATION:
        return Kind.PUNCTUATION if bare else Kind.SPACING
    return Kind.KEYWORD if re.search(r"[^\W_]", bare) else Kind.OPERATOR


def _fixed(leaf: Expr) -> str | None:
    text = leaf.value if isinstance(leaf, Literal) else spelled(leaf.source) if isinstance(leaf, Pattern) else None
    return text.decode("latin-1") if isinstance(text, bytes) else text


def _samples(pattern: Pattern) -> list[str]:
    try:
        draw = pattern_drawer(pattern.source, Random(0), "")
        return [draw().decode("utf-8", "replace") for _ in range(_SAMPLES)]
    except (SpecError, KeyError, ValueError):
        return ["?"]


def _character_name(point: int) -> str:
    return chr(point) if chr(point).isascii() and chr(point).isalnum() else f"0x{point:02x}"


def _counts(item: Expr) -> str:
    """Those of the first repetition that has any, as `2to3`."""
    counted = (site for site in sites(item) if isinstance(site, Repeat) and max(site.low, site.high or 0) > 1)
    first = next(counted, None)
    if not first:
        return ""
    return str(first.low) if first.low == first.high else f"{first.low}to{first.high or 'many'}"


def _by_counts(names: dict[str, str], items: Mapping[str, Expr]) -> dict[str, str]:
    """ABNF often has branches of the same words, as in `4ALPHA / 5*8ALPHA`."""
    owners = Counter(names.values())
    return {
        form: f"{name}_{_counts(items[form])}".rstrip("_") if owners[name] > 1 else name for form, name in names.items()
    }


class TellingNamer(Namer):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self._rules: dict[str, Word] = {}

    def symbol(self, name: str) -> str:
        """A final underscore only keeps a name from being a keyword of some language."""
        if not self._shape.grammar.is_borrowed:
            return super().symbol(name)
        bare = name.removesuffix("_")
        return name if not bare or bare in self._shape.symbol_bit else bare

    def _leaves(self, ref: Ref) -> list[Expr] | None:
        found: list[Expr] = [ref]
        for site in found:
            found += self._shape.below[site]
            if len(found) > _MOST_SITES or isinstance(site, Call | Bit):
                return None
        return [site for site in found if not self._shape.below[site]]

    def _rule_word(self, ref: Ref) -> Word:
        name, leaves = self.symbol(ref.name), self._leaves(ref)
        if _SPACING_NAME.fullmatch(ref.name) and ref.name.lower() != "c":
            return Word(name, Kind.SPACING)
        visible = [leaf for leaf in leaves or () if not self._is_blank(leaf)]
        if leaves and not visible and any(_fixed(leaf) != "" for leaf in leaves):
            return Word(name, Kind.SPACING)
        text = _fixed(visible[0]) if len(visible) == 1 else None
        return Word(name, _kind_of(text), sign=text.strip()) if text else Word(name, Kind.SYMBOL)

    def _is_blank(self, leaf: Expr) -> bool:
        text = _fixed(leaf)
        return not ("".join(_samples(leaf)) if text is None and isinstance(leaf, Pattern) else text or "").strip()

    def _pattern_word(self, pattern: Pattern) -> Word:
        plain = super().words(pattern)[0]
        if not plain.startswith("pattern_"):
            return Word(plain, Kind.SYMBOL)
        found = characters(self._shape, pattern) if self._shape.grammar.is_borrowed else None
        if found and len(found[1]) == 1:
            return Word("_to_".join(_character_name(point) for point in found[1][0]), Kind.OPERATOR)
        samples = [text for text in _samples(pattern) if text] if isinstance(pattern.source, str) else []
        fitting = (name for name, form in _CLASSES.items() if all(re.fullmatch(form, text) for text in samples))
        prefix = re.match(r"[\w#%$@&<>=~/:-]+(?![*?{|])", str(pattern.source)) if samples else None
        name = literal_name(prefix[0]) if prefix else next(fitting, plain) if samples else plain
        return Word(name, Kind.SPACING if name == "spaces" else Kind.OPERATOR)

    def ranked(self, expr: Expr) -> list[Word]:
        """The words of an expression in reading order."""
        if isinstance(expr, Ref):
            if expr.key not in self._rules:
                self._rules[expr.key] = self._rule_word(expr)
            word = self._rules[expr.key]
            return [word._replace(kind=Kind.OWN_RULE) if self._shape.owner[expr] == expr.key else word]
        if (text := _fixed(expr)) is not None:
            is_binary = isinstance(expr, Literal) and isinstance(expr.value, bytes)
            return [
                Word(super().words(expr)[0] if is_binary else literal_name(text), _kind_of(text), sign=text.strip())
            ]
        if isinstance(expr, Pattern):
            return [self._pattern_word(expr)]
        if isinstance(expr, Bit):
            return [Word(str(expr.value), Kind.OPERATOR)]
        if isinstance(expr, Alt):
            best = [self._best(self.ranked(item)) for item in expr.items]
            names = sorted({word.text for word in best if word.kind < Kind.SPACING} or {best[0].text})
            return [Word("_or_".join(names[:2]), min(word.kind for word in best))]
        words = [word for part in parts(expr) for word in self.ranked(part)]
        is_optional = isinstance(expr, Repeat) and not expr.low
        return [word._replace(is_optional=True) for word in words] if is_optional else words

    def _best(self, words: Sequence[Word]) -> Word:
        return min(words, key=lambda word: (word.kind >= Kind.OWN_RULE, word.is_optional, word.kind))

    def words(self, expr: Expr) -> list[str]:
        return [word.text for word in self.ranked(expr)]

    def optional(self, item: Expr) -> str:
        return self._best(self.ranked(item)).text

    def is_spacing(self, expr: Expr) -> bool:
        return all(word.kind == Kind.SPACING for word in self.ranked(expr))

    def is_keyword(self, expr: Expr) -> bool:
        return [word.kind for word in self.ranked(expr) if word.kind != Kind.SPACING] == [Kind.KEYWORD]

    def _wishes(self, words: list[Word], spread: Counter[str]) -> list[str]:
        """What a branch may be called, the best first."""
        own = [word for word in words if spread[word.text] == 1 and word.kind < Kind.OWN_RULE]
        visible = [word for word in words if word.kind < Kind.SPACING] or words
        telling = [word.text for word in visible if word.kind < Kind.PUNCTUATION]
        enclosure = _ENCLOSURES.get(visible[0].sign + visible[-1].sign)
        wishes = [self._best(own).text] if own else []
        wishes += ["_".join([*telling[:1], "in", enclosure]) if telling else enclosure] if enclosure else []
        wishes += ["_".join(telling[:count]) for count in (3, 5)]
        wishes += ["_".join(word.text for word in visible[:count]) for count in (3, 5)]
        return list(filter(None, wishes))

    def branches(self, items: Sequence[Expr]) -> list[str]:
        """Each branch is named by its most telling word that no other branch has."""
        forms = [signature(item) for item in items]
        words = {form: self.ranked(item) for form, item in zip(forms, items, strict=True)}
        spread = Counter(text for found in words.values() for text in {word.text for word in found})
        wishes = {form: self._wishes(found, spread) for form, found in words.items()}
        wished = Counter(wish for own in wishes.values() for wish in set(own))
        # Of the branches that want one name, that with nothing else to go by gets it.
        last = Counter(own[-1] for own in wishes.values())
        names = {
            form: next((wish for wish in own if wished[wish] == 1), own[-1] if last[own[-1]] == 1 else own[0])
            for form, own in wishes.items()
        }
        if self._shape.grammar.is_borrowed:
            names = _by_counts(names, dict(zip(forms, items, strict=True)))
        return distinct([names[form] for form in forms], forms)

    def is_poor(self, name: str, item: Expr) -> bool:
        """Whether a branch's name has a digest, or a rule of white space or punctuation, in it."""
        words = self.ranked(item)
        if _DIGEST.search(name) and not any(name.endswith(word.text) and "pattern_" not in word.text for word in words):
            return True
        rules = {word.text for word in self._rules.values() if word.kind >= Kind.PUNCTUATION}
        mute = rules.intersection(word.text for word in words)
        return name in mute or (name == "_".join(word.text for word in words[:3]) and bool(mute))
