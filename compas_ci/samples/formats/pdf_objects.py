"""The objects and streams of a PDF file, found by their keywords alone, since its cross-references may be damaged."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from compas_ci.samples.formats.outline import MOST_RECORDS
from compas_ci.samples.formats.pdf_filters import CODECS
from compas_ci.samples.structure import Span

_GAP = rb"(?:[\s\0]++|%[^\r\n]{0,200}+){1,16}+"
"""White space and comments. Without bounds, searching would take quadratic time."""
HEAD = re.compile(rb"(?<!\d)(\d{1,10})" + _GAP + rb"\d{1,5}" + _GAP + rb"obj")
_STOP = re.compile(rb"endobj|>>(?:" + _GAP + rb")?stream[ \t]*(?:\r\n|\n|\r)")
_STREAM_END = re.compile(rb"\s{0,4}endstream")
_LENGTH = re.compile(rb"/Length" + _GAP + rb"(\d{1,10})(" + _GAP + rb"\d+" + _GAP + rb"R)?")
_INTEGER = re.compile(rb"obj" + _GAP + rb"(\d{1,10})" + _GAP + rb"endobj")
_FILTERS = re.compile(rb"/Filter\s*(/\w+|\[[^\]]{0,200}\])")
_NAME = re.compile(rb"/(\w+)")
_LONGEST_HEAD = 64
_MOST_FILTERS = 4


class Stream(NamedTuple):
    dictionary: Span
    content: Span
    length: Span | None
    """The digits of its `/Length`, if they are right."""


class Object(NamedTuple):
    start: int
    body: int
    end: int
    stream: Stream | None


def number(data: bytes, dictionary: Span, key: bytes) -> re.Match[bytes] | None:
    return re.compile(key + _GAP + rb"(\d{1,10})").search(data, *dictionary)


def _integers(data: bytes) -> dict[bytes, Span]:
    """The digits of each object that is only a number, by the object's number."""
    integers = {}
    for found in _INTEGER.finditer(data):
        for head in HEAD.finditer(data, max(found.start() - _LONGEST_HEAD, 0), found.start() + 3):
            if head.end() == found.start() + 3:
                integers[head[1]] = found.span(1)
    return integers


def _stream(data: bytes, dictionary: Span, start: int, integers: dict[bytes, Span]) -> Stream:
    for length in _LENGTH.finditer(data, *dictionary):
        digits = integers.get(length[1]) if length[2] else length.span(1)
        end = start + int(data[slice(*digits)]) if digits else -1
        if digits and _STREAM_END.match(data, end):
            return Stream(dictionary, (start, end), digits)
    end = data.find(b"endstream", start)
    return Stream(dictionary, (start, len(data) if end < 0 else end), None)


def objects(data: bytes) -> Iterator[Object]:
    integers = _integers(data)
    at = 0
    for _ in range(MOST_RECORDS):
        head = HEAD.search(data, at)
        stop = _STOP.search(data, head.end()) if head else None
        if not head or not stop:
            return
        stream = None if stop[0] == b"endobj" else _stream(data, (head.end(), stop.start()), stop.end(), integers)
        closing = data.find(b"endobj", stream.content[1] if stream else stop.start())
        at = len(data) if closing < 0 else closing + len(b"endobj")
        at += 2 if data.startswith(b"\r\n", at) else data[at : at + 1].isspace()
        yield Object(head.start(), head.end(), at, stream)


def filters(data: bytes, stream: Stream) -> list[bytes]:
    found = _FILTERS.search(data, *stream.dictionary)
    return _NAME.findall(found[1]) if found else []


def decoded(data: bytes, stream: Stream) -> bytes | None:
    """None unless all its filters are known here. A predictor is not undone."""
    content: bytes | None = data[slice(*stream.content)]
    names = filters(data, stream)
    for name in names:
        if content is None or name not in CODECS or len(names) > _MOST_FILTERS:
            return None
        content = CODECS[name][0](content)
    return content


def encoded(data: bytes, stream: Stream, content: bytes) -> bytes:
    for name in reversed(filters(data, stream)):
        content = CODECS[name][1](content)
    return content
