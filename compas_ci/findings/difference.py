"""Canonical results for people: a short form of one, the whole of one, and the first place where two differ."""

import marshal
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, AnyStr

from compas_ci.execution.worker.canonical import CONTENT

_WIDTH = 80
_LEAST_ROOM = 12
"""With less, an item is left out whole."""
_BEFORE, _AFTER = 24, 40
"""Characters around the first in which two long texts differ."""
_LONGEST_WORD = 24
"""A longer one, such as a digest, may be cut."""
_TOKEN = re.compile(r"\\x..|\\u....|\\U.{8}|\\.|\w+(?:\.\d+)?|.", re.DOTALL)
_MOST_LINES, _LONGEST_LINE = 2000, 2000
"""Of a whole result."""


def _is_object(tree: Any) -> bool:
    return isinstance(tree, tuple) and len(tree) == 2


def shortened(text: str, room: int) -> str:
    """It ends after a whole word, number or escape."""
    if len(text) <= room:
        return text
    ends = (found.end() for found in _TOKEN.finditer(text, 0, room + _LONGEST_WORD))
    end = max((end for end in ends if end < room), default=0)
    return text[: end if end and room - end <= _LONGEST_WORD else room - 1] + "…"


def _scalar(value: Any, room: int) -> str:
    if not isinstance(value, str | bytes):
        is_huge = isinstance(value, int) and value.bit_length() > 256
        return shortened(hex(value) if is_huge else repr(value), max(room, _LONGEST_WORD + 2))
    text = repr(value[: room + _LONGEST_WORD])
    return text if len(text) <= room else shortened(text[:-1], room - 1) + text[-1]


def show(tree: Any, room: int = _WIDTH) -> str:
    """As Python would write it, cut to about `room` characters at whole items and words."""
    if isinstance(tree, list):
        return f"[{_join((('', item) for item in tree), room - 2)}]"
    if not _is_object(tree):
        return _scalar(tree, room)
    name, content = tree
    inside = max(room - len(name) - 2, _LEAST_ROOM)
    if isinstance(content, str):
        return content if name == "float" else f"{name}({shortened(content, inside)})"
    if isinstance(content, list):
        comma = "," if name == "tuple" and len(content) == 1 else ""
        return f"{name.removeprefix('tuple')}({show(content, inside)[1:-1]}{comma})"
    items = (("" if name != "dict" and key == CONTENT else f"{show(key, room // 2)}: ", item) for key, item in content)
    if name != "dict" and content and content[0][0] == CONTENT:
        return f"{name}({_join(items, inside)})"
    return f"{name.removeprefix('dict')}{{{_join(items, inside)}}}"


def _join(items: Iterable[tuple[str, Any]], room: int) -> str:
    """Of labels and values. Only the first value is ever cut: any other is shown whole or not at all."""
    texts: list[str] = []
    left = room - len(", …")
    for label, value in items:
        if left - len(label) < (1 if texts else _LEAST_ROOM // 2):
            return ", ".join([*texts, "…"])
        text = label + show(value, max(left - len(label), _LEAST_ROOM))
        if texts and (len(text) > left or "…" in text):
            return ", ".join([*texts, "…"])
        texts.append(text)
        left -= len(text) + len(", ")
    return ", ".join(texts)


def _step(path: str, kind: str, key: Any) -> str:
    if kind != "dict" and key == CONTENT:
        return path
    return f"{path}.{key}" if kind != "dict" and str(key).isidentifier() else f"{path}[{show(key, 40)}]"


def _lines(tree: Any, path: str) -> Iterator[str]:
    text = show(tree)
    content = tree[1] if _is_object(tree) else tree
    if "…" not in text or not (isinstance(tree, list) or (_is_object(tree) and not isinstance(content, str))):
        yield f"{path} = {show(tree, _LONGEST_LINE)}"
    elif isinstance(content, list):
        for at, item in enumerate(content):
            yield from _lines(item, f"{path}[{at}]")
    else:
        for key, item in content:
            yield from _lines(item, _step(path, tree[0], key))


def in_full(tree: Any) -> str:
    """A line for each small part, with its path, so that `diff` shows how two results differ."""
    lines = list(islice(_lines(tree, "result"), _MOST_LINES + 1))
    return "\n".join(lines[:_MOST_LINES] + ["…"] * (len(lines) > _MOST_LINES)) + "\n"


def _same(first: Any, second: Any) -> bool:
    return marshal.dumps(first, 2) == marshal.dumps(second, 2)


def _in_texts(old: AnyStr, new: AnyStr, path: str) -> tuple[str, str, str]:
    """Short texts whole; long ones from the start of the line that differs, or of a word shortly before."""
    if max(len(repr(old[:_WIDTH])), len(repr(new[:_WIDTH]))) <= _WIDTH:
        return path, show(old), show(new)
    at = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    first = max(at - _BEFORE, 0)
    lead = old[first:at]
    before = lead.decode("latin-1") if isinstance(lead, bytes) else lead
    word = re.search(r"(?<=\W)\w", before)
    if "\n" in before:
        start = first + before.rindex("\n") + 1
    elif not before.isprintable():
        start = at
    else:
        start = first + word.start() if first and word else first
    room = at - start + _AFTER
    return f"{path}[{start}:]" if start else path, show(old[start:], room), show(new[start:], room)


def first_difference(old: Any, new: Any, path: str = "result") -> tuple[str, str, str]:
    """The path to the first place that differs, and what each side has there."""
    if _is_object(old) and _is_object(new) and old[0] == new[0] and type(old[1]) is type(new[1]) is not str:
        if isinstance(old[1], list):
            return first_difference(old[1], new[1], path)
        olds, news = ({marshal.dumps(key, 2): (key, value) for key, value in side[1]} for side in (old, new))
        for name, (key, _) in (olds | news).items():
            step = _step(path, old[0], key)
            if name not in olds or name not in news:
                return step, *(show(side[name][1]) if name in side else "nothing" for side in (olds, news))  # type: ignore[return-value]
            if not _same(olds[name][1], news[name][1]):
                return first_difference(olds[name][1], news[name][1], step)
    elif type(old) is type(new) and isinstance(old, list):
        for at, (ours, theirs) in enumerate(zip(old, new, strict=False)):
            if not _same(ours, theirs):
                return first_difference(ours, theirs, f"{path}[{at}]")
        at = min(len(old), len(new))
        return f"{path}[{at}]", show(old[at]) if old[at:] else "nothing", show(new[at]) if new[at:] else "nothing"
    elif type(old) is type(new) and isinstance(old, str | bytes):
        return _in_texts(old, new, path)  # type: ignore[type-var]
    return path, show(old), show(new)
