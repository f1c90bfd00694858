"""Taking plain Python out of a spec before Fandango reads it.

Fandango's parser needs seconds for a few hundred lines of Python, and Python's own a millisecond.
"""

import ast
import re
import warnings

_BLOCK = re.compile(r"^(?:(?:@.*\n)*(?:def|class) |[A-Za-z_]\w* = ).*\n(?:(?:[ \t)\]}#].*)?\n)*", re.MULTILINE)


def set_python_aside(text: str) -> tuple[str, dict[int, str]]:
    """The text with `pass` for each function, class and assignment; and what stood there, by line."""
    blocks: dict[int, str] = {}

    def replace(found: re.Match[str]) -> str:
        before = text[: found.start()]
        if before.count('"""') % 2 or before.count("'''") % 2 or before.endswith("\\\n"):
            return found[0]
        try:
            with warnings.catch_warnings(action="ignore"):
                compile(tree := ast.parse(found[0]), "<spec>", "exec")
        except (SyntaxError, ValueError):
            return found[0]  # It may name a symbol, or be wrong; Fandango will know.
        blocks[before.count("\n") + 1] = "\n".join(found[0].split("\n")[: tree.body[-1].end_lineno])
        return "pass" + "\n" * found[0].count("\n")

    return _BLOCK.sub(replace, text), blocks
