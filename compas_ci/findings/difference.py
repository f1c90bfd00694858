"""Canonical results for people: a short form of one, and the first place where two differ."""

import marshal
from typing import Any

from compas_ci.execution.worker.canonical import CONTENT

_WIDTH = 80


def _is_object(tree: Any) -> bool:
    return isinstance(tree, tuple) and len(tree) == 2


def show(tree: Any, room: int = _WIDTH) -> str:
    """As Python would write it, cut to about `room` characters."""
    if isinstance(tree, list):
        text = f"[{_join(((None, item) for item in tree), room, keys=False)}]"
    elif not _is_object(tree):
        text = hex(tree) if isinstance(tree, int) and tree.bit_length() > 256 else repr(_cut(tree, room))
    elif isinstance(content := tree[1], str):
        text = content if tree[0] == "float" else f"{tree[0]}({content[:room]})"
    elif isinstance(content, list):
        text = f"{tree[0].removeprefix('tuple')}({show(content, room)[1:-1]})"
    elif tree[0] != "dict" and content and content[0][0] == CONTENT:
        text = f"{tree[0]}({show(content[0][1], room)}, {_join(content[1:], room, keys=True)})"
    else:
        text = f"{tree[0].removeprefix('dict')}{{{_join(content, room, keys=True)}}}"
    return text if len(text) <= room else text[: max(room - 2, 0)] + "…" + text[-1]


def _cut(value: Any, room: int) -> Any:
    return value[:room] if isinstance(value, str | bytes) else value


def _join(pairs: Any, room: int, keys: bool) -> str:
    text = ""
    for key, value in pairs:
        if len(text) >= room:
            break
        text += (
            (", " if text else "") + (f"{show(key, room)}: " if keys else "") + show(value, max(room - len(text), 8))
        )
    return text


def _same(first: Any, second: Any) -> bool:
    return marshal.dumps(first, 2) == marshal.dumps(second, 2)


def first_difference(old: Any, new: Any, path: str = "result") -> tuple[str, str, str]:
    """The path to the first place that differs, and what each side has there."""
    if _is_object(old) and _is_object(new) and old[0] == new[0] and type(old[1]) is type(new[1]) is not str:
        if isinstance(old[1], list):
            return first_difference(old[1], new[1], path)
        olds, news = ({marshal.dumps(key, 2): (key, value) for key, value in side[1]} for side in (old, new))
        for name, (key, _) in (olds | news).items():
            step = f"{path}.{key}" if old[0] != "dict" and str(key).isidentifier() else f"{path}[{show(key, 40)}]"
            if old[0] != "dict" and key == CONTENT:
                step = path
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
    elif type(old) is type(new) and isinstance(old, str | bytes) and max(len(old), len(new)) > 24:
        at = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
        return f"{path}[{at}:]", show(old[at : at + 16]), show(new[at : at + 16])
    return path, show(old), show(new)
