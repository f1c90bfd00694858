"""A file's tokens as the preprocessor sees them, each with the `#if` conditions around it.

tree-sitter's own tokens will not do: it takes a macro's body for plain text, and reads on differently after an error.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from compas_ci.languages.compiled.tokens import CLOSERS, OPENERS, Token

_TOKEN = re.compile(
    r"""
    (?P<end>\n)
    | (?P<space>[ \t\f\v]+ | /\*.*?(?:\*/|\Z) | //(?:[^\n\\]|\\[ \t]*\n|\\)*+ | (?<!\w)\\[ \t]*\n | \\[ \t]*\n(?!\w))
    | (?:u8|[uUL])?R"(?P<fence>[^\s()\\]{0,16})\(.*?(?:\)(?P=fence)"|\Z)
    | (?:u8|[uUL])?(?:"(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+')
    | \.?\d(?:[eEpP][-+]|'\w|[\w.])*+
    | [\w$\x80-\xff]+
    | \.\.\. | <=> | ->\*? | \.\* | :: | \#\# | \+\+ | -- | && | \|\| | (?:<<|>>|[-+*/%&|^<>=!])=? | .
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_OPENING = ("if", "ifdef", "ifndef")
_CONTINUING = ("elif", "elifdef", "elifndef", "else")
_NEVER = "if 0"
_DEEPEST = 200
"""Conditions around a token. The standard promises 63."""
END = "\n"
"""The text of the token that ends a directive."""


@dataclass
class Lexed:
    code: list[Token] = field(default_factory=list)
    """All that is no directive."""
    hidden: set[int] = field(default_factory=set)
    """The places in `code` that a parser must not see: `#if 0`, and a second way to open the same block."""
    directives: list[list[Token]] = field(default_factory=list)
    """Those that are no conditions."""
    conditions: list[Token] = field(default_factory=list)


def _lines(data: bytes) -> Iterator[list[Token]]:
    """Lines that a backslash or a comment joins are one."""
    tokens: list[Token] = []
    line = 1
    line_start = 0
    for found in _TOKEN.finditer(data.decode("latin-1")):
        text = found[0]
        if found.lastgroup not in ("end", "space"):
            tokens.append(Token(text, line, found.start() - line_start + 1))
        elif text == "\n" and tokens:
            yield tokens
            tokens = []
        if "\n" in text:
            line += text.count("\n")
            line_start = found.start() + text.rindex("\n") + 1
    if tokens:
        yield tokens


def _directive(tokens: list[Token]) -> list[Token]:
    """`#define F(x)` takes an argument and `#define F (x)` does not, so there the space counts."""
    last = tokens[-1]
    tokens = [*tokens, Token(END, last.line, last.column + len(last.text))]
    if [token.text for token in tokens[1:4:2]] == ["define", "("]:
        name, bracket = tokens[2:4]
        if (bracket.line, bracket.column) != (name.line, name.column + len(name.text)):
            tokens[3] = bracket._replace(text=" (")
    return tokens


class _Reader:
    def __init__(self) -> None:
        self.lexed = Lexed()
        self._guards: tuple[str, ...] = ()
        self._groups: list[list[tuple[str, int]]] = []
        """For each open `#if`: the condition of each branch so far, and where in the code it starts."""

    def read(self, tokens: list[Token]) -> None:
        if tokens[0].text != "#":
            self.lexed.code += self._guarded(tokens)
            return
        tokens = _directive(tokens)
        word = tokens[1].text
        if word in _OPENING:
            self._groups.append([])
        elif word not in (*_CONTINUING, "endif") or not self._groups:
            self.lexed.directives.append(self._guarded(tokens))
            return
        if len(self._groups) > _DEEPEST:
            raise SyntaxError("it is nested too deeply")
        self.lexed.conditions += tokens
        self._groups[-1].append((" ".join(token.text for token in tokens[1:-1]), len(self.lexed.code)))
        self._guards = self._guards[: len(self._groups) - 1]
        if word == "endif":
            self._close(self._groups.pop())
        else:
            self._guards += (" ".join(condition for condition, _ in self._groups[-1]),)

    def _guarded(self, tokens: list[Token]) -> list[Token]:
        return [Token(text, line, column, self._guards) for text, line, column, _ in tokens] if self._guards else tokens

    def _close(self, group: list[tuple[str, int]]) -> None:
        branches = []
        for (condition, start), (_, stop) in pairwise(group):
            if condition == _NEVER:
                self.lexed.hidden.update(range(start, stop))
            else:
                branches.append(range(start, stop))
        if len(branches) > 1 and not self._is_balanced(branches[0]):
            self.lexed.hidden.update(*branches[1:])

    def _is_balanced(self, places: range) -> bool:
        words = (self.lexed.code[at].text for at in places if at not in self.lexed.hidden)
        return not sum((word in OPENERS) - (word in CLOSERS) for word in words)


def lex(data: bytes) -> Lexed:
    reader = _Reader()
    for tokens in _lines(data):
        reader.read(tokens)
    return reader.lexed
