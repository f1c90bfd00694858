"""A file's tokens and items, from its tree-sitter tree."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

import tree_sitter_rust
from tree_sitter import Language, Node, Parser

from compas_ci.languages.compiled.blocks import Blocks, code_children
from compas_ci.languages.compiled.tokens import Span, Token, is_name, names_in
from compas_ci.languages.source import BODY, Role, member

_WHOLE = frozenset(("string_literal", "raw_string_literal", "char_literal", "line_comment", "block_comment"))
_HOLDERS = frozenset(("impl_item", "trait_item", "mod_item", "foreign_mod_item"))
_DECLARATIONS = ("_item", "macro_definition", "use_declaration", "extern_crate_declaration", "associated_type")
_FORMATTED = re.compile(r"\{(\w+)")
"""A format string names what it shows."""


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_rust.language()))


def _extents(root: Node, data: bytes) -> Iterator[tuple[int, int]]:
    """Of all that is neither space nor a comment, even if the tree has no node for it."""
    waiting = [root]
    at = 0
    while waiting:
        node = waiting.pop()
        if node.child_count and node.type not in _WHOLE:
            waiting += reversed(node.children)
            continue
        start, stop = node.byte_range
        if data[at:start].strip():
            yield from (found.span() for found in re.compile(rb"\S+").finditer(data, at, start))
        if data[start:stop].strip() and not node.type.endswith("comment"):
            yield start, stop
        at = max(at, stop)
    yield from (found.span() for found in re.compile(rb"\S+").finditer(data, at))


def _tokens(data: bytes, extents: Sequence[tuple[int, int]]) -> list[Token]:
    tokens = []
    line = 1
    line_start = 0
    at = 0
    for start, stop in extents:
        if breaks := data.count(b"\n", at, start):
            line += breaks
            line_start = data.rindex(b"\n", at, start) + 1
        tokens.append(Token(data[start:stop].decode("latin-1"), line, start - line_start + 1))
        at = start
    return tokens


def _text(node: Node | None) -> str:
    return (node.text or b"").decode("latin-1") if node else ""


def _type_name(node: Node | None) -> str:
    """`Reader` of `&mut io::Reader<R>`."""
    while node and (inner := node.child_by_field_name("type") or node.child_by_field_name("name")):
        node = inner
    return re.sub(r"\W+", "_", _text(node)) or "extern"


def _members(item: Node) -> Iterator[str]:
    """An enum's variants may be imported, so they are plain names."""
    body = item.child_by_field_name("body")
    for at, part in enumerate(code_children(body) if body else ()):
        name = _text(part.child_by_field_name("name"))
        if part.type == "enum_variant":
            yield name
        elif body and body.type == "ordered_field_declaration_list":
            yield member(str(at))
        elif name:
            yield member(name)


class _Items(Blocks):
    def __init__(self, tokens: list[Token], data: bytes, offsets: Sequence[int]) -> None:
        super().__init__(tokens, data, offsets, range(len(tokens)))
        self._guarded = tokens
        self._owner = ""
        """The type that `Self` stands for."""
        self._is_of_trait = False

    def sequence(self, nodes: Sequence[Node], arm: str) -> list[Span]:
        """An attribute is a part of what follows it."""
        spans: list[Span] = []
        attributes: list[Node] = []
        for node in nodes:
            if node.type == "attribute_item":
                attributes.append(node)
                continue
            found = super().sequence([node], arm)
            own = [child for child in node.children if child.type == "attribute_item"]
            for span in found[:1]:
                span.start = self.extent(attributes[0])[0] if attributes else span.start
                self._guard(span, [*attributes, *own])
                self._add_uses(span)
            spans += found
            attributes = []
        return spans

    def _guard(self, span: Span, attributes: list[Node]) -> None:
        spelt = (self.words(*self.extent(attribute))[2:-1] for attribute in attributes)
        guards = tuple(" ".join(words) for words in spelt if words[:1] == ["cfg"])
        for at in range(span.start, span.stop) if guards else ():
            self._guarded[at] = self._guarded[at]._replace(guards=guards + self._guarded[at].guards)

    def _add_uses(self, span: Span) -> None:
        """Those that its tokens do not spell."""
        starts = [span.start, *(inner.stop for inner in span.inside)]
        stops = [*(inner.start for inner in span.inside), span.stop]
        words = [word for start, stop in zip(starts, stops, strict=True) for word in self.words(start, stop)]
        unspelt = {name for word in words if word.endswith(('"', "#")) for name in _FORMATTED.findall(word)}
        if "Self" in words or (span.role is Role.FUNCTION and "self" in words):
            unspelt.add(self._owner)
        if unspelt and span.uses is None:
            span.uses = names_in(words) | unspelt

    def statements(self, node: Node, arm: str) -> Iterator[Span]:
        if not node.type.endswith(_DECLARATIONS):
            yield from super().statements(node, arm)
            return
        span = Span(*self.extent(node), node.type, Role.DECLARATION, arm)
        name = _text(node.child_by_field_name("name"))
        span.binds = {name} if name else set()
        body = node.child_by_field_name("body")
        if body and node.type == "function_item":
            span.role = Role.FUNCTION
            span.name = name
            span.is_called_unnamed = self._is_of_trait
            span.inside = self.block(body, BODY)
        elif body and node.type in _HOLDERS:
            self._fill_holder(span, node, body)
        elif node.type == "use_declaration":
            self._name_imports(span)
        elif name:
            span.binds.update(_members(node))
        yield span

    def _fill_holder(self, span: Span, node: Node, body: Node) -> None:
        outer = self._owner, self._is_of_trait
        self._owner = _type_name(node)
        self._is_of_trait = bool(node.child_by_field_name("trait"))
        span.role = Role.CLASS
        span.binds = {self._owner}
        span.name = self._owner
        span.inside = self.items(code_children(body))
        self._owner, self._is_of_trait = outer

    def _name_imports(self, span: Span) -> None:
        """The users of a name are found without its import, unless that gives it another."""
        words = self.words(span.start, span.stop)
        pairs = list(pairwise(words))
        last = {word for word, following in pairs if is_name(word) and following in (",", ";", "}")}
        span.binds = set() if "*" in words or "self" in last else last
        span.uses = {word for word, following in pairs if following == "as"}

    def items(self, nodes: Sequence[Node]) -> list[Span]:
        """Nothing but a function has code here."""
        spans = self.sequence(nodes, BODY)
        for span in spans:
            if not span.name:
                span.role = Role.DECLARATION
                span.inside = []
        return spans


def outline(data: bytes) -> tuple[list[Token], list[Span]]:
    root = _parser().parse(data).root_node
    extents = list(_extents(root, data))
    tokens = _tokens(data, extents)
    reader = _Items(tokens, data, [start for start, _ in extents])
    return tokens, reader.filled(reader.items(code_children(root)), 0, len(tokens), BODY)
