"""The replies of a protocol's harness as text, however it groups them."""

from typing import Any


def texts_in(tree: Any) -> list[bytes] | None:
    """The texts in a canonical result, if it holds nothing else. Those of an inner list are joined."""
    if isinstance(tree, bytes | str | None):
        return [tree.encode("utf-8", "replace") if isinstance(tree, str) else tree or b""]
    items = tree[1] if isinstance(tree, tuple) else tree
    if not isinstance(items, list):
        return None
    found = [texts_in(item) for item in items]
    return None if None in found else [b"".join(texts or ()) for texts in found]


def as_stream(tree: Any) -> Any:
    """One text, if the result holds only texts; else the result as it is."""
    texts = texts_in(tree)
    return tree if texts is None else b"".join(texts)
