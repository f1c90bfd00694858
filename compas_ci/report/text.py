"""Keeping text from inputs, diffs, specs and tested code from being read as anything but text."""

import re
from collections.abc import Callable, Iterable

Quote = Callable[[str], str]
"""Marks up text that is not ours."""

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LONGEST_WORD = 30
"""A longer one may be cut."""


def visible(text: str) -> str:
    """Control characters, other than tab and newline, written as escapes."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def for_log(text: str) -> str:
    """Safe for a terminal, and for a CI runner that obeys `::command` and `##[command]` in its log."""
    return re.sub(r"(?m)^(\s*):(?=:)", r"\1\\:", visible(text)).replace("##[", "##\\[").replace("##vso[", "##vso\\[")


def one_line(text: str, limit: int = 200) -> str:
    text = visible(text).replace("\n", "\\n").replace("\t", "\\t")
    if len(text) <= limit:
        return text
    gap = text.rfind(" ", max(limit - _LONGEST_WORD, 0), limit - 1)
    return text[: gap + 1 if gap > 0 else limit - 1] + "…"


def _spaces(found: re.Match[str]) -> str:
    return "«space»" if len(found[0]) == 1 else f"«{len(found[0])} spaces»"


def with_blanks_shown(text: str) -> str:
    """Tabs, spaces at a line's end, and line breaks at either end of the text: no page shows those."""
    text = re.sub(r"(?m)(?<! ) +$", _spaces, text).replace("\t", "«\\t»")
    body = text.strip("\n")
    before = len(text) - len(text.lstrip("\n"))
    after = len(text) - len(body) - before
    return "«\\n»\n" * before + body + "«\\n»" * after


def code(text: str, limit: int = 200) -> str:
    """A Markdown code span, in which neither markup nor a mention has any effect."""
    text = one_line(text, limit) or " "
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def code_block(text: str, language: str = "text") -> str:
    text = visible(text).rstrip("\n")
    fence = "`" * max(3, max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def plural(count: int, noun: str, many: str = "") -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def line_ranges(lines: Iterable[int]) -> str:
    """`3-5, 9` for 3, 4, 5 and 9."""
    runs: list[list[int]] = []
    for line in sorted(set(lines)):
        if runs and line == runs[-1][1] + 1:
            runs[-1][1] = line
        else:
            runs.append([line, line])
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)
