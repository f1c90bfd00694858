"""Names for choices, from the spec's own words and never from positions."""

import ast
import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from compas_ci.model.grammar import Alt, Bit, Call, Expr, Literal, Pattern, Ref, Repeat, Seq, parts, sites
from compas_ci.model.shape import Shape
from compas_ci.spec.patterns import fixed_text

_SIGNS = dict(
    zip(
        " \t\n\r!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~",
        "space tab lf cr bang quote hash dollar percent ampersand apostrophe lparen rparen star plus comma "
        "minus dot slash colon semicolon lt equals gt question at lbracket backslash rbracket caret "
        "underscore backtick lbrace pipe rbrace tilde".split(),
        strict=True,
    )
)
_LONGEST = 32


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:4]


def literal_name(value: str | bytes) -> str:
    """`true` for a word, `plus` for a sign, `0x02` for other bytes."""
    text = value.decode("latin-1") if isinstance(value, bytes) else value
    if not text:
        return "empty"
    is_binary = isinstance(value, bytes) and not all(c in _SIGNS or (c.isascii() and c.isalnum()) for c in text)
    words = re.findall(r"[^\W_]+", text, re.ASCII if isinstance(value, bytes) else 0)
    if is_binary and not re.search(r"[A-Za-z]{3}", text):
        name = "0x" + text.encode("latin-1").hex()
    elif words:
        name = "_".join(words)
    else:
        signs = (_SIGNS.get(c) or re.sub(r"\W", "_", unicodedata.name(c, f"u{ord(c):04x}")) for c in text)
        name = "_".join(signs).lower().replace("cr_lf", "crlf")
    return name[:_LONGEST].rstrip("_")


def constant_name(value: object) -> str:
    if isinstance(value, ast.Name):
        return value.id
    if isinstance(value, str | bytes):
        return literal_name(value)
    if isinstance(value, tuple | list):
        return "_".join(map(constant_name, value))[:_LONGEST] or "empty"
    return re.sub(r"\W+", "_", str(value).lower().replace("-", "minus_"))[:_LONGEST]


def unrolled_rules(shape: Shape) -> dict[str, str]:
    """Maps `value3`, `value2`... to `value` where they are levels of one recursion, written out."""
    families: dict[str, dict[str, Expr]] = {}
    for rule in shape.grammar.rules.values():
        if not rule.standard:
            families.setdefault(re.sub(r"_?\d+$", "", rule.name), {})[rule.name] = rule.body
    stems: dict[str, str] = {}
    for stem, members in families.items():
        if stem and len(members) > 1:
            chain = sorted(members, key=lambda name: shape.symbols[members[name]].bit_count())
            nested = all(shape.symbols[members[b]] & shape.symbol_bit[a] for a, b in pairwise(chain))
            forms = {re.sub(r"_?\d+>", ">", signature(body)) for body in members.values()}
            if nested and (len(members) > 2 or len(forms) == 1):
                stems |= dict.fromkeys(members, stem)
    return stems


def signature(expr: Expr) -> str:
    """The expression as text that no reordering of alternatives changes."""
    if isinstance(expr, Ref):
        return f"<{expr.name}>"
    if isinstance(expr, Literal | Bit):
        return repr(expr.value)
    if isinstance(expr, Pattern):
        return f"r{expr.source!r}"
    inner = [signature(part) for part in parts(expr)]
    if isinstance(expr, Repeat):
        return f"({inner[0]}){{{expr.low},{expr.high}}}"
    return "(" + ("|".join(sorted(inner)) if isinstance(expr, Alt) else " ".join(inner)) + ")"


class Namer:
    def __init__(self, shape: Shape) -> None:
        self._stems = {} if shape.grammar.is_borrowed else unrolled_rules(shape)
        self._shape = shape

    def symbol(self, name: str) -> str:
        return self._stems.get(name, name)

    def words(self, expr: Expr) -> list[str]:
        """The words of an expression in reading order."""
        if isinstance(expr, Ref):
            return [self.symbol(expr.name)]
        if (text := fixed_text(expr)) is not None:
            return [literal_name(text)]
        if isinstance(expr, Pattern):
            source = expr.source.decode("latin-1") if isinstance(expr.source, bytes) else expr.source
            found = re.findall(r"[A-Za-z]{3,}", re.sub(r"\\x..|\\.|\[[^]]*]|\(\?\w+", " ", source))
            return [found[0][:_LONGEST] if found else f"pattern_{_digest(source)}"]
        if all(isinstance(site, Bit | Seq) for site in sites(expr)):
            return ["".join(str(site.value) for site in sites(expr) if isinstance(site, Bit))]
        if isinstance(expr, Alt):
            return ["_or_".join(sorted({self.words(item)[0] for item in expr.items})[:2])]
        return [word for part in parts(expr) for word in self.words(part)]

    def optional(self, item: Expr) -> str:
        """An optional part is named by its first symbol, or failing that its first literal."""
        inside = [site for site in sites(item) if isinstance(site, Ref | Alt | Call)]
        if inside and isinstance(inside[0], Ref):
            named = (s for s in inside if isinstance(s, Ref) and not self._is_spacing(s))
            return self.symbol(next(named, inside[0]).name)
        return self.words(item)[0]

    def _is_spacing(self, ref: Ref) -> bool:
        return ref.name.lower().strip("_") in ("", "ws", "sp", "space", "whitespace", "blank")

    def branches(self, items: Sequence[Expr]) -> list[str]:
        """Each branch is named by its first word that no other branch has."""
        forms = [signature(item) for item in items]
        words = {form: self.words(item) for form, item in zip(forms, items, strict=True)}
        spread = Counter(word for found in words.values() for word in set(found))
        names = {}
        for form, found in words.items():
            own = [word for word in found if spread[word] == 1]
            names[form] = own[0] if own else "_".join(found[:3])
        return distinct([names[form] for form in forms], forms)


def distinct(names: Sequence[str], forms: Sequence[str]) -> list[str]:
    """Tells apart the different things that got one name."""
    owners = Counter(name for name, _ in set(zip(names, forms, strict=True)))
    return [n if owners[n] == 1 else f"{n}_{_digest(form)}" for n, form in zip(names, forms, strict=True)]
