"""Choosing a part of an input, and a way for it to grow. A derivation shows the parts, or else the bytes do."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from random import Random
from typing import NamedTuple

from compas_ci.generation.editing import drawn_kids, editable
from compas_ci.generation.generator import Input
from compas_ci.inputs.shapes import Pattern, Put, Shape, Way
from compas_ci.inputs.supply import Supply
from compas_ci.model.derivation import KINDS, Node, Path, node_at, own_mask
from compas_ci.model.grammar import Call, Ref, Repeat
from compas_ci.samples.cutting import cut
from compas_ci.samples.structure import Span, Structure, is_binary

_LARGEST, _LARGEST_COMPUTED = 4 << 20, 96 << 10
"""In bytes. A spec's Python, which runs again over what has grown, is slow."""
_LONGEST_PART = 1024
"""In bytes. Too few of a longer one would fit."""
_WAYS = {Way.REPETITION: 6, Way.RUN: 6, Way.NAMES: 3, Way.NESTING: 3, Way.CHAIN: 2}
_BY_DERIVATION = 0.6
"""The share of parts that a derivation gives. The others ignore its borders, as a search for a closing mark does."""
_PLAIN = 0.4
"""The share of shapes that repeat a part as it is, while there are parts left."""
_IN_A_WORD = 0.25
"""The share of shapes that go into a word of the change, if it has such words."""
_WIDEST, _MOST_TOKENS = 7, 80
"""An input of few tokens has each short run of them repeated."""
_MOST_NAMED = 3
_INSIDE_PACKED = 0.3
_SPOILT = 0.25
"""The share of parts that an odd byte follows, and of those that end the input. Failing late is what costs."""
_FILLERS = (b" ", b" ", b"\n", b"\t", b"0", b"1", b"a", b"\\")
_SEPARATORS = (b"", b"", b"", b" ", b"\n", b",")
_WORD = re.compile(rb"[A-Za-z0-9]+")


class _Text(NamedTuple):
    """A stretch of an input that is edited as bytes."""

    structure: Structure
    lift: Put
    path: Path | None = None
    """Of its node."""


class _Choice(NamedTuple):
    span: Span
    pattern: Pattern


def _replaced(text: _Text, span: Span, new: bytes) -> bytes | None:
    return text.lift(text.structure.replace(*span, new))


def _symbol(node: Node) -> str | None:
    return node.expr.name if isinstance(node.expr, Ref) else None


def _path_to(node: Node, span: Span) -> Path:
    """From a node to the deepest one that holds this range of its bytes."""
    start, end = span
    for at, kid in enumerate(() if isinstance(node.expr, Call) else node.kids):
        if not isinstance(kid.data, bytes):
            break
        if start >= 0 and end <= len(kid.data):
            return at, *_path_to(kid, (start, end))
        start -= len(kid.data)
        end -= len(kid.data)
    return ()


class Grower:
    """For one input."""

    def __init__(self, supply: Supply, start: Input, rng: Random) -> None:
        self.start = start
        self._supply = supply
        self._rng = rng
        self._draw = supply.stock.draw(rng)
        self._tree = supply.derivation(start.recipe, start.data)

    @cached_property
    def _nodes(self) -> Sequence[tuple[Path, Node]]:
        """The symbols, and the items of repetitions."""
        found = []
        for path, node in editable(self._tree) if self._tree else ():
            kids = enumerate(node.kids) if isinstance(node.expr, Repeat) else ()
            found += [((*path, at), kid) for at, kid in kids]
            found += [(path, node)] * isinstance(node.expr, Ref)
        return [(path, node) for path, node in found if isinstance(node.data, bytes) and node.data]

    def _in_node(self, path: Path, data: bytes) -> bytes | None:
        assert self._tree
        return self._supply.generator.rewritten(self._tree, path, data)

    def _text(self, is_node: bool) -> _Text:
        if is_node:
            path, node = self._rng.choice(self._nodes)
            return _Text(cut(node.data), partial(self._in_node, path), path)
        structure = cut(self.start.data)
        if structure.views() and self._draw.chance(_INSIDE_PACKED):
            view = self._draw.one(structure.views())
            return _Text(cut(view.data), view.put)
        return _Text(structure, bytes, () if self._tree else None)

    def _repetition(self, text: _Text, span: Span) -> _Choice:
        data = text.structure.data
        part = data[slice(*span)]
        neighbours = (data[span[1] : span[1] + 1], data[max(span[0] - 1, 0) : span[0]])
        separator = b"" if is_binary(data) else self._draw.one((*_SEPARATORS, *neighbours))
        return _Choice(span, Pattern(Way.REPETITION, part + separator, part if separator else b""))

    def _run(self, text: _Text, _span: Span) -> _Choice:
        """Of a byte that is there, a common one, or a word of the changed code."""
        start, end = self._draw.token(text.structure)
        at = self._draw.one((start, end, (start + end) // 2))
        own = text.structure.data[max(min(at, end - 1), 0) :][:1]
        unit = self._draw.one((own, own, self._draw.one(_FILLERS), self._draw.word()))
        return _Choice((at, at), Pattern(Way.RUN if len(unit) == 1 else Way.REPETITION, unit))

    def _names(self, text: _Text, span: Span) -> _Choice:
        pattern = self._repetition(text, span).pattern
        words = _WORD.findall(pattern.opening) or [b""]
        return _Choice(span, replace(pattern, way=Way.NAMES, own_name=self._draw.one((words[0], *words))))

    def _chain(self, text: _Text, span: Span) -> _Choice:
        """A word that the input has elsewhere too may refer to something, or be referred to."""
        data = text.structure.data
        part = data[slice(*span)]
        words = list(dict.fromkeys(_WORD.findall(part)))
        shared = [word for word in words if self.start.data.count(word) > part.count(word)]
        if len(words) < 2:
            return self._names(text, span)
        first = self._draw.one(shared or words)
        pair = [first, self._draw.one([word for word in words if word != first])]
        self._rng.shuffle(pair)
        return _Choice(span, Pattern(Way.CHAIN, part, own_name=pair[0], reference=pair[1]))

    def _inner(self, text: _Text, span: Span) -> Span:
        """A part within a part: if there is one, the same symbol again."""
        data = text.structure.data
        if self._tree and text.path:
            outer = node_at(self._tree, text.path)
            alike = [node.data for _, node in editable(outer) if _symbol(node) == _symbol(outer) is not None]
            inner = [one for one in alike if isinstance(one, bytes) and one != data and one in data]
            if inner and span == (0, len(data)):
                found = self._draw.one(inner)
                return data.rindex(found), data.rindex(found) + len(found)
        borders = [at for token in text.structure.tokens for at in token if span[0] < at <= span[1]] or [span[1]]
        closing = self._draw.one((span[1] - 1, self._draw.one(borders)))
        return self._draw.one([at for at in borders if at <= closing] or [closing]), closing

    def _nesting(self, text: _Text, span: Span) -> _Choice:
        data = text.structure.data
        start, end = self._inner(text, span)
        return _Choice(span, Pattern(Way.NESTING, data[span[0] : start], data[start:end], data[end : span[1]]))

    def _named(self, shape: Shape, text: _Text, span: Span) -> Shape:
        if not self._tree or text.path is None:
            return replace(shape, holder=text.structure.name_at(span[0]) or "")
        path = (*text.path, *_path_to(node_at(self._tree, text.path), span))
        nodes = [node_at(self._tree, path[:depth]) for depth in range(len(path) + 1)]
        while len(drawn_kids(nodes[-1])) == 1:
            nodes.append(nodes[-1].kids[0])
        model = self._supply.generator.model
        masks = (own_mask(model.marks, node.expr, node.kids, node.choice) for node in nodes)
        symbols = (node.expr for node in reversed(nodes) if isinstance(node.expr, Ref))
        is_computed = any(isinstance(node.expr, Call) for node in nodes[: len(text.path)])
        return replace(
            shape,
            largest=_LARGEST_COMPUTED if is_computed else shape.largest,
            holder=next((f"<{one.name}>" for one in symbols if not model.grammar.rules[one.key].standard), ""),
            values=tuple(value for mask in masks for value in model.labels(mask & ~KINDS)),
        )

    @cached_property
    def _plain(self) -> list[tuple[_Text, Span]]:
        """What a loop is likeliest to go round: the items of repetitions, last; before them, parts and few tokens."""
        whole = _Text(cut(self.start.data), bytes, () if self._tree else None)
        tokens = whole.structure.tokens
        spans = [(part.start, part.end) for parts in whole.structure.groups for part in parts]
        for width in range(1, _WIDEST) if len(tokens) <= _MOST_TOKENS else ():
            spans += [(first[0], last[1]) for first, last in zip(tokens, tokens[width - 1 :], strict=False)]
        others = [(whole, span) for span in spans]
        self._rng.shuffle(others)
        items = [
            (_Text(Structure(node.data), partial(self._in_node, path), path), (0, len(node.data)))
            for path, node in dict(self._nodes).items()
            if self._tree and path and isinstance(node_at(self._tree, path[:-1]).expr, Repeat)
        ]
        self._rng.shuffle(items)
        return others + items

    def _shape(self, text: _Text, span: Span, pattern: Pattern) -> Shape | None:
        if not pattern.opening or pattern.step > _LONGEST_PART or (pattern.way == Way.NAMES and not pattern.own_name):
            return None
        return self._named(Shape(pattern, partial(_replaced, text, span), self.start, _LARGEST), text, span)

    def _spoilt(self, shape: Shape) -> Shape:
        odd = self._draw.one((b"!", b"\0", b"a", self._draw.sign()))
        return replace(shape, pattern=replace(shape.pattern, middle=odd))

    def interrupted(self, shape: Shape) -> list[Shape]:
        """Of a run, if it is one: it comes to nothing, and the input goes on as before. A search then backtracks."""
        pattern = shape.pattern
        if not pattern.is_run or pattern.middle:
            return []
        odd = b"!" if pattern.opening.isalnum() else b"a"
        return [replace(shape, pattern=replace(pattern, middle=odd + pattern.opening))]

    def relatives(self, shape: Shape) -> list[Shape]:
        """Of a repetition that makes the change run again and again. Equal parts may be refused, or kept once."""
        pattern = shape.pattern
        words = list(dict.fromkeys(_WORD.findall(pattern.opening)))[:_MOST_NAMED] if not pattern.own_name else []
        renamed = [replace(pattern, way=Way.NAMES, own_name=word) for word in words if not pattern.closing]
        return [*(replace(shape, pattern=one) for one in renamed), replace(shape, is_whole=False), self._spoilt(shape)]

    @cached_property
    def _matches(self) -> list[bytes]:
        """The words of the change that have signs among other characters, as the matches of its patterns do."""
        words = self._draw.material.near_words
        return [word for word in words if len(set(word)) > 2 and not word.isalnum() and not is_binary(word)]

    def _in_a_word(self) -> Shape | None:
        """One of its characters runs on and comes to nothing, or its start comes again and again without its end."""
        word = self._draw.one(self._matches)
        whole = cut(self.start.data)
        alike = [found.start() for found in re.finditer(re.escape(word[:1]), whole.data)]
        at = self._draw.one(alike) if alike else self._draw.border(whole)
        text = _Text(Structure(word), partial(whole.replace, at, at))
        end = 1 + self._draw.below(len(word))
        unit = word[end - 1 : end]
        if self._draw.chance(_SPOILT):
            shape = self._shape(text, (0, len(word)), Pattern(Way.REPETITION, word[:end] + self._draw.one(_SEPARATORS)))
        else:
            shape = self._shape(text, (end - 1, end), Pattern(Way.RUN, unit, middle=self._draw.one((b"!", b"\0"))))
        return shape and replace(shape, lead_in=word[:end], is_whole=not self._draw.chance(_SPOILT))

    def shape(self) -> Shape | None:
        """None if the part that was drawn cannot grow."""
        if self._matches and self._draw.chance(_IN_A_WORD):
            return self._in_a_word()
        if self._plain and self._draw.chance(_PLAIN):
            text, span = self._plain.pop()
            part = text.structure.data[slice(*span)]
            return self._shape(text, span, Pattern(Way.RUN if len(part) == 1 else Way.REPETITION, part))
        shape = self._drawn()
        if shape and self._draw.chance(_SPOILT):
            shape = self._spoilt(shape)
        return replace(shape, is_whole=False) if shape and self._draw.chance(_SPOILT) else shape

    def _drawn(self) -> Shape | None:
        (way,) = self._rng.choices(list(_WAYS), list(_WAYS.values()))
        is_node = bool(self._nodes) and self._draw.chance(_BY_DERIVATION)
        text = self._text(is_node)
        part = self._draw.part(text.structure)
        is_all = is_node and self._draw.chance(_BY_DERIVATION)
        choosers: dict[Way, Callable[[_Text, Span], _Choice]] = {
            Way.REPETITION: self._repetition,
            Way.RUN: self._run,
            Way.NAMES: self._names,
            Way.NESTING: self._nesting,
            Way.CHAIN: self._chain,
        }
        span, pattern = choosers[way](text, (0, len(text.structure.data)) if is_all else (part.start, part.end))
        return self._shape(text, span, pattern)
