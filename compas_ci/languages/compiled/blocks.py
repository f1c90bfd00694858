"""The statements of a function's body, from its tree-sitter tree. The grammars name their nodes nearly alike."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from compas_ci.languages.compiled.statements import LABEL, UNPARSED
from compas_ci.languages.compiled.tokens import Span, Token
from compas_ci.languages.source import BODY, OTHERWISE, Role

_BLOCKS = frozenset(("compound_statement", "block", "match_block"))
_BRANCHES = "if_statement while_statement for_statement for_range_loop if_expression while_expression for_expression"
_EXITS = "return_statement break_statement continue_statement goto_statement co_return_statement"
_ROLES = {
    **dict.fromkeys(_BRANCHES.split(), Role.BRANCH),
    **dict.fromkeys(_EXITS.split(), Role.EXIT),
    **dict.fromkeys(("return_expression", "break_expression", "continue_expression"), Role.EXIT),
    **dict.fromkeys(("case_statement", "match_arm"), Role.CASE),
    **dict.fromkeys(("type_definition", "alias_declaration", "using_declaration"), Role.DECLARATION),
}
_COMPOUND = frozenset(
    f"{_BRANCHES} do_statement switch_statement try_statement loop_expression match_expression match_arm".split()
)
_ARMS = {"consequence": BODY, "body": BODY, "alternative": OTHERWISE}
_PART = "part"
"""The arm of a block within an expression, as a closure's. Each has a number of its own."""
_ENDS = (";", "{", "}")


def code_children(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.type.endswith("comment")]


class Blocks:
    def __init__(self, tokens: Sequence[Token], text: bytes, offsets: Sequence[int], places: Sequence[int]) -> None:
        """`text` was parsed. It has the tokens of these `places`, at these `offsets`."""
        self.tokens = tokens
        self._text = text
        self._offsets = offsets
        self._places = places

    def extent(self, node: Node) -> tuple[int, int]:
        first = bisect_left(self._offsets, node.start_byte)
        stop = bisect_left(self._offsets, node.end_byte)
        return (self._places[first], self._places[stop - 1] + 1) if first < stop else (0, 0)

    def words(self, start: int, stop: int) -> list[str]:
        return [token.text for token in self.tokens[start:stop]]

    def block(self, node: Node, arm: str) -> list[Span]:
        """The statements of a block, or the one that stands in its place."""
        if node.type == "else_clause":
            return (
                self.sequence(code_children(node), arm) if node.has_error else self.block(code_children(node)[0], arm)
            )
        if node.type not in _BLOCKS:
            return self.sequence([node], arm)
        start, stop = self.extent(node)
        start += self.tokens[start].text == "{"
        stop -= self.tokens[stop - 1].text == "}"
        return self.filled(self.sequence(code_children(node), arm), start, stop, arm)

    def filled(self, spans: list[Span], start: int, stop: int, arm: str) -> list[Span]:
        """With flat statements for the tokens between them that the parser made nothing of."""
        whole = []
        for span in [*spans, Span(stop, stop, "")]:
            whole += [*self._unparsed(start, span.start, arm), span]
            start = span.stop
        return whole[:-1]

    def _unparsed(self, start: int, stop: int, arm: str) -> Iterator[Span]:
        for at in range(start, stop):
            if self.tokens[at].text in _ENDS or at + 1 == stop:
                if at > start or self.tokens[at].text not in _ENDS:
                    yield Span(start, at + 1, UNPARSED, arm=arm)
                start = at + 1

    def sequence(self, nodes: Sequence[Node], arm: str) -> list[Span]:
        return [span for node in nodes for span in self.statements(node, arm) if span.start < span.stop]

    def statements(self, node: Node, arm: str) -> Iterator[Span]:
        start, stop = self.extent(node)
        if node.is_error:
            whole = (child for child in code_children(node) if child.type.endswith(("statement", "declaration")))
            yield from self.filled(self.sequence(list(whole), arm), start, stop, arm)
        elif node.type == "labeled_statement":
            inner = self.sequence(code_children(node)[1:], arm)
            yield Span(start, inner[0].start if inner else stop, LABEL, Role.DECLARATION, arm)
            yield from inner
        else:
            core = next(iter(code_children(node)), node) if node.type == "expression_statement" else node
            core = core if core.type in _ROLES or core.type in _COMPOUND else node
            yield Span(start, stop, core.type, self._role(core, start, stop), arm, self._inside(core))

    def _role(self, node: Node, start: int, stop: int) -> Role:
        if node.type in _BLOCKS or node.type.endswith("_specifier"):
            return Role.DECLARATION
        if node.type in ("declaration", "let_declaration"):
            words = self.words(start, stop)
            if "static" in words[:2] or {"=", "(", "{"}.isdisjoint(words):
                return Role.DECLARATION
        return _ROLES.get(node.type, Role.OTHER)

    def _inside(self, node: Node) -> list[Span]:
        if node.type in _BLOCKS:
            return self.block(node, BODY)
        if node.type == "case_statement":
            value = node.child_by_field_name("value")
            return self.sequence([child for child in code_children(node) if child != value], BODY)
        inside: list[Span] = []
        for at, child in enumerate(node.children):
            field = node.field_name_for_child(at) or ""
            arm = BODY if (node.type, field) == ("match_arm", "value") else _ARMS.get(field)
            if arm and node.type in _COMPOUND:
                inside += self.block(child, arm)
            elif (node.type, field) == ("do_statement", "condition"):
                inside.append(Span(*self.extent(child), "do_condition", arm=_PART))
            else:
                self._add_nested(child, inside)
        return [span for span in inside if span.start < span.stop]

    def _add_nested(self, node: Node, inside: list[Span]) -> None:
        """The blocks within an expression. A long chain of operators is a deep tree, so nothing recurses here."""
        waiting = [node]
        while waiting:
            part = waiting.pop()
            if self._text.find(b"{", part.start_byte, part.end_byte) < 0:
                continue
            if part.type in _BLOCKS or part.type in _COMPOUND:
                inside += self.block(part, f"{_PART}{len({span.arm for span in inside})}")
            else:
                waiting += reversed(part.named_children)
