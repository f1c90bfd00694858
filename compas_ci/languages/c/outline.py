"""A file's declarations, classes and functions.

These are told apart by their brackets, since the macros in real heads make tree-sitter lose whole functions.
It is given each body by itself, without the directives.
"""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate

from tree_sitter import Language, Node, Parser

from compas_ci.languages.c import names
from compas_ci.languages.c.lexing import Lexed, lex
from compas_ci.languages.compiled.blocks import Blocks
from compas_ci.languages.compiled.tokens import OPENERS, Span, Token, after_group, is_name
from compas_ci.languages.source import BODY, Role

_HEAD = b"void f() "
_HEADS = ("if", "for", "while", "switch", "catch")
_ACCESS = ("public", "private", "protected")
_MOST_OLD_PARAMETERS = 32
"""Declarations between the head and the body of a function in the style before 1989."""


@cache
def _parser(is_cpp: bool) -> Parser:
    import tree_sitter_c
    import tree_sitter_cpp

    return Parser(Language((tree_sitter_cpp if is_cpp else tree_sitter_c).language()))


def _body_of(text: bytes) -> Node:
    """As C, or else as C++. If neither fits, the tree that has more left of it."""
    trees = []
    for is_cpp in (False, True):
        root = _parser(is_cpp).parse(text).root_node
        body = root.children[0].child_by_field_name("body") if root.child_count == 1 else None
        if body and not root.has_error:
            return body
        trees.append(body or root)
    return min(trees, key=_bytes_in_errors)


def _bytes_in_errors(node: Node) -> int:
    total = 0
    waiting = [node]
    for part in waiting:
        if part.is_error:
            total += part.end_byte - part.start_byte
        else:
            waiting += [child for child in part.children if child.has_error]
    return total


def _without_statement_macros(body: list[str]) -> list[str]:
    """For the parser, `EACH(x) { ... }` is made a loop, and `UNUSED(x) return 0;` gets the semicolon that it lacks."""
    words = list(body)
    for at in range(1, len(body) - 1):
        if body[at + 1] == "(" and words[at - 1].endswith((";", "{", "}", ":")) and is_name(body[at]):
            end = after_group(body, at + 1)
            following = body[end] if end < len(body) else ""
            if following == "{" and body[at] not in _HEADS and body[at - 1] != "::":
                words[at] = "while"
            elif names.is_macro(body[at]) and (following == "}" or is_name(following)):
                words[end - 1] += ";"
    return words


def _defines_type(head: Sequence[str]) -> bool:
    """Rather than a function that returns one."""
    outer = names.outermost(head)
    keyword = max((at for at in outer if head[at] in names.TYPE_WORDS), default=None)
    if keyword is None:
        return False
    bases = next((at for at in outer if at > keyword and head[at] == ":"), len(head))
    return "operator" not in head and not any(keyword + 1 < at < bases for at in names.calls(head))


def _has_methods(body: Sequence[str]) -> bool:
    plain = (at for at in names.calls(body) if not names.is_macro(body[at]) and body[at + 2 : at + 3] != ["*"])
    return any(True for _ in plain) or "operator" in body


class _Outliner:
    """Places count the tokens that a parser may see. Spans count all."""

    def __init__(self, lexed: Lexed) -> None:
        self._tokens = lexed.code
        self._places = [at for at in range(len(lexed.code)) if at not in lexed.hidden]
        self._words = [lexed.code[at].text for at in self._places]

    def _span(self, start: int, stop: int, form: str, role: Role) -> Span:
        return Span(self._places[start], self._places[stop - 1] + 1, form, role)

    def _declaration(self, start: int, stop: int) -> Span:
        span = self._span(start, stop, "declaration", Role.DECLARATION)
        span.binds = names.declared(self._words[start:stop])
        return span

    def items(self, at: int, stop: int, owner: str = "") -> list[Span]:
        spans: list[Span] = []
        starts: list[int] = []
        while at < stop:
            start = at
            if self._words[at] == "{" and (count := self._old_parameters(starts, at)):
                start = starts[-count]
                del spans[-count:], starts[-count:]
                span, at = self._function(start, at, owner)
            else:
                span, at = self._item(start, stop, owner)
            spans.append(span)
            starts.append(start)
        return spans

    def _old_parameters(self, starts: list[int], body: int) -> int:
        """How many of the last declarations are really the head of `int f(a, b) int a; int b; {`."""
        for count, start in enumerate(reversed(starts[-_MOST_OLD_PARAMETERS:]), 1):
            words = self._words[start:body]
            if "{" in words:
                break
            ends = (after_group(words, at + 1) for at in names.calls(words))
            if any(end < len(words) and is_name(words[end]) for end in ends):
                return count
        return 0

    def _item(self, start: int, stop: int, owner: str) -> tuple[Span, int]:
        words = self._words
        if end := self._lone_end(start, stop):
            return self._span(start, end, "declaration", Role.DECLARATION), end
        at = start
        is_value = False
        while at < stop and words[at] != ";":
            if words[at] == "}":
                return self._declaration(start, at), at
            if words[at] == "{" and not is_value:
                head = words[start:at]
                outer = [head[place] for place in names.outermost(head)]
                if "namespace" in outer or (outer[-2:-1] == ["extern"] and outer[-1].startswith('"')):
                    return self._span(start, at + 1, "namespace", Role.DECLARATION), at + 1
                is_value = "=" in outer and "operator" not in outer
                if not is_value and _defines_type(head):
                    if "enum" not in outer and _has_methods(words[at + 1 : after_group(words, at) - 1]):
                        return self._class(start, at, stop)
                elif not is_value and "(" in outer and not self._initialises_member(outer):
                    return self._function(start, at, owner)
            at = after_group(words, at) if words[at] in OPENERS else at + 1
        end = min(at + 1, stop)
        return self._declaration(start, end), end

    def _lone_end(self, start: int, stop: int) -> int:
        """Of what needs no semicolon: the end of a namespace, `public:`, or a macro's call on lines of its own."""
        words = self._words
        following = words[start + 1] if start + 1 < stop else ""
        if words[start] == "}":
            return start + 1
        if words[start] in _ACCESS and following == ":":
            return start + 2
        if names.is_macro(words[start]) and following == "(":
            end = after_group(words, start + 1)
            if end < stop and is_name(words[end]) and self._line(end) > self._line(end - 1):
                return end
        return 0

    def _line(self, at: int) -> int:
        return self._tokens[self._places[at]].line

    @staticmethod
    def _initialises_member(outer: list[str]) -> bool:
        """Whether a brace after this is that of `Reader() : size{0}`."""
        return ":" in outer[outer.index("(") :] and (is_name(outer[-1]) or outer[-1] == ">")

    def _class(self, start: int, brace: int, stop: int) -> tuple[Span, int]:
        words = self._words
        closed = min(after_group(words, brace), stop)
        end = next((at + 1 for at in range(closed, stop) if words[at] == ";"), closed)
        end = closed if "{" in words[closed:end] else end
        head = words[start:brace]
        outer = [head[at] for at in names.outermost(head)]
        named = outer[: next((at for at, word in enumerate(outer) if word in (":", "<", "final")), len(outer))]
        span = self._span(start, end, "class", Role.CLASS)
        span.name = next(filter(is_name, reversed(named)), "unnamed")
        span.binds = {span.name} | names.declared(words[closed:end])
        span.inside = self.items(brace + 1, closed - 1, span.name)
        return span, end

    def _function(self, start: int, brace: int, owner: str) -> tuple[Span, int]:
        end = after_group(self._words, brace)
        parts, binds = names.function_name(self._words[start:brace])
        span = self._span(start, end, "function", Role.FUNCTION)
        span.name = ".".join(parts)
        span.binds = binds
        span.is_called_unnamed = not binds or parts[-1].lstrip("~") == owner
        words = [word.encode("latin-1") for word in _without_statement_macros(self._words[brace:end])]
        offsets = list(accumulate((len(word) + 1 for word in words[:-1]), initial=len(_HEAD)))
        text = _HEAD + b" ".join(words)
        blocks = Blocks(self._tokens, text, offsets, self._places[brace:end])
        body = _body_of(text)
        if body.type == "compound_statement":
            span.inside = blocks.block(body, BODY)
        else:
            span.inside = blocks.filled([], self._places[brace] + 1, span.stop - 1, BODY)
        return span, end


def _with_hidden(spans: list[Span], count: int) -> list[Span]:
    """What the parser did not see between them may mean anything."""
    whole = []
    at = 0
    for span in [*spans, Span(count, count, "")]:
        if at < span.start:
            whole.append(Span(at, span.start, "hidden", Role.DECLARATION))
        whole.append(span)
        at = span.stop
    return whole[:-1]


def outline(data: bytes) -> tuple[list[Token], list[Span]]:
    """A directive holds from its line on, even within a function, so each is among the outermost statements."""
    lexed = lex(data)
    visible = len(lexed.code) - len(lexed.hidden)
    spans = _with_hidden(_Outliner(lexed).items(0, visible), len(lexed.code))
    tokens = list(lexed.code)
    for directive in lexed.directives:
        words = [token.text for token in directive]
        binds, uses = names.of_directive([*words, "", ""])
        spans.append(Span(len(tokens), len(tokens) + len(words), words[1], Role.DECLARATION, binds=binds, uses=uses))
        tokens += directive
    spans.sort(key=lambda span: tokens[span.start].line)
    return [*tokens, *lexed.conditions], spans
