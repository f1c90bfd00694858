"""What a literal stands for. C and Rust spell theirs so nearly alike that one reading serves both."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

_RAW = re.compile(r'(?:u8|[uUL])?R"([^\s()\\]*)\((?P<cpp>.*)\)\1"|[bc]?r(#*)"(?P<rust>.*)"\3', re.DOTALL)
_QUOTED = re.compile(r"""(?:u8|[uULbc])?(["'])(.*)\1""", re.DOTALL)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{1,2}|u\{\w+\}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[0-7]{1,3}|.)", re.DOTALL)
_RUST_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u\{\w+\}|\n\s*|.)", re.DOTALL)
"""Rust has no octal escapes, and a backslash at a line's end takes the indent with it."""
_LETTERS = {"a": "\a", "b": "\b", "e": "\x1b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_INTEGER = re.compile(r"(0x[0-9a-f]{1,32}|0b[01]{1,128}|0o[0-7]{1,43}|\d{1,39})(?:[ul]*|[ui](?:\d+|size))")


def _unescaped(found: re.Match[str]) -> str:
    escape = found[1]
    with suppress(ValueError, OverflowError):
        if escape[0] == "x":
            return chr(int(escape[1:], 16))
        if escape[0] in "uU":
            return chr(int(escape[1:].strip("{}"), 16)).encode("utf-8", "surrogatepass").decode("latin-1")
        if escape.isdigit():
            return chr(int(escape, 8) & 0xFF)
    return "" if escape[0] == "\n" else _LETTERS.get(escape, escape)


def is_string(word: str) -> bool:
    return len(word) > 1 and word.rstrip("#").endswith('"')


class Values:
    def __init__(self, is_rust: bool) -> None:
        self._is_rust = is_rust

    def text(self, word: str) -> bytes | None:
        """Of a string or a character."""
        if raw := _RAW.fullmatch(word):
            return (raw["cpp"] or raw["rust"] or "").encode("latin-1")
        if quoted := _QUOTED.fullmatch(word):
            return (_RUST_ESCAPE if self._is_rust else _ESCAPE).sub(_unescaped, quoted[2]).encode("latin-1")
        return None

    def number(self, word: str) -> int | None:
        found = _INTEGER.fullmatch(re.sub("['_]", "", word.lower())) if word[:1].isdigit() else None
        if not found:
            return None
        digits = found[1]
        if not digits.isdigit():
            return int(digits, 0)
        is_octal = not self._is_rust and digits[0] == "0" and max(digits) < "8"
        return int(digits, 8 if is_octal else 10)

    def _byte(self, word: str) -> int | None:
        text = self.text(word) if word.endswith("'") else None
        number = text[0] if text and len(text) == 1 else self.number(word)
        return number if number is not None and number <= 0xFF else None

    def strings(self, words: Sequence[str]) -> Iterator[tuple[int, int, bytes]]:
        """Each with its start and stop. Neighbours are one, as C joins them."""
        at = 0
        while at < len(words):
            stop = at
            while stop < len(words) and is_string(words[stop]):
                stop += 1
            if stop > at:
                yield at, stop, b"".join(self.text(word) or b"" for word in words[at:stop])
            at = stop + 1

    def byte_lists(self, words: Sequence[str]) -> Iterator[tuple[int, int, bytes]]:
        """Brackets that hold nothing but bytes, as `('I', 'H', 'D', 'R')` and `{0x89, 80}` do."""
        for start, word in enumerate(words):
            if word not in ("(", "[", "{"):
                continue
            found = bytearray()
            at = start + 1
            while at + 1 < len(words) and (byte := self._byte(words[at])) is not None:
                found.append(byte)
                at += 1
                if words[at] != ",":
                    break
                at += 1
            if len(found) > 1 and at < len(words) and words[at] in (")", "]", "}"):
                yield start, at + 1, bytes(found)


def callers(words: Sequence[str]) -> list[str]:
    """For each word, the name of the innermost function or macro that it is an argument of."""
    found = []
    open_calls = [""]
    for at, word in enumerate(words):
        if word == ")" and len(open_calls) > 1:
            open_calls.pop()
        found.append(open_calls[-1])
        if word == "(":
            name = next((other for other in reversed(words[max(at - 2, 0) : at]) if other != "!"), "")
            open_calls.append(name if name.isidentifier() else open_calls[-1])
    return found
