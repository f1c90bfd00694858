"""ABNF (RFC 5234 and RFC 7405), as a file of its own or as text pasted from an RFC."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from abnf.parser import ABNFGrammarRule, ParseError

from compas_ci.errors import SpecError
from compas_ci.model.grammar import Expr, Literal, Pattern, Repeat
from compas_ci.spec.notations.abnf_prose import read_prose
from compas_ci.spec.notations.charsets import class_source
from compas_ci.spec.notations.draft import Draft, any_case, check_nesting, check_rule_count, either, sequence, symbol

_CORE: dict[str, str | bytes] = {
    "ALPHA": "[A-Za-z]",
    "BIT": "[01]",
    "CHAR": r"[\x01-\x7f]",
    "CR": r"\r",
    "CRLF": r"\r\n",
    "CTL": r"[\x00-\x1f\x7f]",
    "DIGIT": "[0-9]",
    "DQUOTE": '"',
    "HEXDIG": "[0-9A-Fa-f]",
    "HTAB": r"\t",
    "LF": r"\n",
    "LWSP": r"(?:(?:\r\n)?[ \t])*",
    "OCTET": rb"[\x00-\xff]",
    "SP": " ",
    "VCHAR": "[!-~]",
    "WSP": r"[ \t]",
}
"""The rules that every ABNF may use. As patterns, none of them is a feature."""
_HEAD = re.compile(r"\s*([A-Za-z][A-Za-z0-9-]*)\s*(=/?)(.*)")
_NAME_ALONE = re.compile(r"\s*[A-Za-z][A-Za-z0-9-]*\s*")
_PAGE_EDGE = re.compile(r"\S.*\[Page \d+\]\s*|RFC \d+\s\s.*\d{4}\s*|Internet-Draft\s\s.*\d{4}\s*")
_QUOTED = r'"[^"]*"|<[^>]*>'
_WIDE_VALUE = re.compile(
    r"%x(?:[0-9a-f]+[-.])*0*[1-9a-f][0-9a-f]{2}|%d(?:\d+[-.])*(?:25[6-9]|2[6-9]\d|[3-9]\d\d|\d{4})"
)
_BASES = {"b": 2, "d": 10, "x": 16}


@dataclass
class _Written:
    name: str
    adds: bool
    """With `=/`."""
    text: str
    place: str


def _code_lines(text: str) -> Iterator[tuple[int, str]]:
    """Without comments, blank lines, and the foot and head of an RFC's pages. A web page's spaces do not break."""
    plain = text.replace("\f", "").replace("\N{NO-BREAK SPACE}", " ").expandtabs()
    for number, line in enumerate(plain.split("\n"), 1):
        code = re.sub(f"({_QUOTED})|;.*", lambda found: found[1] or "", line).rstrip()
        if code and not _PAGE_EDGE.fullmatch(line):
            yield number, code


def _written_rules(file: str, text: str) -> list[_Written]:
    """Only a rule's head has a bare `=`, so indentation need not tell where one begins."""
    found: list[_Written] = []
    lines = list(_code_lines(text))
    held = ""
    for (number, line), (_, following) in zip(lines, [*lines[1:], (0, "")], strict=False):
        if _NAME_ALONE.fullmatch(line) and following.lstrip().startswith("="):
            held = line
            continue
        if head := _HEAD.fullmatch(held + line):
            found.append(_Written(head[1], head[2] == "=/", head[3], f"{file}:{number}"))
            check_rule_count(len(found), file)
        elif found and (line.startswith(" ") or line[0] in "/)]"):
            found[-1].text += f" {line.strip()}"
        else:
            raise SpecError(f"{file}:{number}: this is no rule. Prose needs a `;` before it.")
        held = ""
    return found


def _kids(node: Any, *names: str) -> list[Any]:
    return [child for child in node.children if child.name in names]


class _Reader:
    def __init__(self, draft: Draft, written: list[_Written]) -> None:
        self._draft = draft
        self._names = {name.lower(): name for name in _CORE}
        self._names |= {one.name.lower(): symbol(one.name) for one in reversed(written)}
        self._has_octets = not any(_WIDE_VALUE.search(one.text.lower()) for one in written)
        """Values are bytes, unless one is too large for that. Then all are code points, in UTF-8."""
        self._rule = _Written("", False, "", "")
        self.prose: dict[str, str] = {}
        """By the symbol that stands for it."""

    def name(self, written: str) -> str:
        return self._names.get(written.lower()) or symbol(written)

    def branches(self, rule: _Written) -> list[Expr]:
        self._rule = rule
        text = re.sub(f"({_QUOTED})|\\s+", lambda found: found[1] or " ", rule.text).strip()
        check_nesting(re.sub(_QUOTED, "", text), rule.place)
        try:
            tree = ABNFGrammarRule("alternation").parse_all(text)
        except ParseError as error:
            rest = text[error.start :].strip()[:40]
            hint = " ABNF has `/` between alternatives." if rest.startswith("|") else ""
            raise SpecError(f"{rule.place}: `{rule.name}` is not valid ABNF from `{rest}` on.{hint}") from None
        return self._branches(tree)

    def _branches(self, alternation: Any) -> list[Expr]:
        rows = (_kids(row, "repetition") for row in _kids(alternation, "concatenation"))
        return [sequence(map(self._repetition, row)) for row in rows]

    def _repetition(self, node: Any) -> Expr:
        count = "".join(child.value for child in _kids(node, "repeat")) or "1"
        least, star, most = count.partition("*")
        low = int(least or 0)
        high = int(most) if most else None if star else low
        if high is not None and high < low:
            raise SpecError(f"{self._rule.place}: `{count}` asks for more items than it allows.")
        if high == 0:
            return Literal("")
        item = self._element(node.children[-1].children[0])
        return item if low == high == 1 else Repeat(item, low, high)

    def _element(self, node: Any) -> Expr:
        text = node.value
        match node.name:
            case "rulename":
                return self._draft.use(self.name(text), self._rule.place)
            case "group" | "option":
                inner = either(self._branches(_kids(node, "alternation")[0]))
                return inner if node.name == "group" else Repeat(inner, 0, 1)
            case "char-val":
                quoted = text.partition('"')[2][:-1]
                return Literal(quoted) if text.lower().startswith("%s") else any_case(quoted)
            case "num-val":
                return self._value(text)
        return self._prose(text)

    def _prose(self, text: str) -> Expr:
        name = self.name(self._rule.name)
        meant = self._names.get(re.split(r"[\s,]", text[1:-1])[0].lower())
        if meant and meant != name and re.fullmatch(r"<[\w-]+(,.*)?>", text):
            return self._draft.use(meant, self._rule.place)
        own = name if self._rule.text.strip() == text else self._draft.fresh(f"{name}_prose")
        self.prose[own] = text
        return self._draft.lack(
            own, self._rule.place, f"`{self._rule.name}` has prose, {text:.60}, which gives no text"
        )

    def _value(self, text: str) -> Expr:
        points = [int(digits, _BASES[text[1].lower()]) for digits in re.split(r"[-.]", text[2:])]
        if max(points) > sys.maxunicode or ("-" in text and points[0] > points[1]):
            raise SpecError(f"{self._rule.place}: `{text}` is no range of characters.")
        is_binary = self._has_octets and max(points) > 127
        if "-" not in text:
            return Literal(bytes(points) if is_binary else "".join(map(chr, points)))
        source = class_source(((points[0], points[1]),))
        return Pattern(source.encode() if is_binary else source)


def read_abnf(draft: Draft, path: Path, start: str) -> None:
    file, text = draft.read(path)
    written = _written_rules(file, text)
    reader = _Reader(draft, written)
    for name in [reader.name(one.name) for one in written]:
        draft.places[name] = ""
    branches: dict[str, list[Expr]] = {}
    places: dict[str, str] = {}
    for one in written:
        name = reader.name(one.name)
        if name in branches and not one.adds:
            draft.doubt(one.place, "a rule is defined again, and both definitions count.")
        branches.setdefault(name, []).extend(reader.branches(one))
        places.setdefault(name, one.place)
        draft.note_head(name, one.place)
    for name, items in branches.items():
        is_prose = len(items) == 1 and name in draft.textless
        if not is_prose:
            draft.textless.pop(name, None)
            draft.define(name, either(items), places[name])
    draft.begin_at(start and reader.name(start), list(branches), file)
    for core, source in _CORE.items():
        name = reader.name(core)
        if name not in draft.rules or name in draft.textless:
            draft.textless.pop(name, None)
            draft.define(name, Pattern(source), f"{file}:1")
    read_prose(draft, reader.prose, reader.name)
