"""A parser's dictionary: those of its constants that could stand in an input."""

import ast
import re
from collections.abc import Iterator

from compas_ci.languages.python.folding import called
from compas_ci.languages.python.patterns import pattern_words
from compas_ci.languages.written import Constant, is_word

_FEW_SIGNS = 16
"""The characters of a longer string are a kind of character, and none tells much by itself."""
_NOT_OF_INPUTS = re.compile(
    r"(Error|Exception|Warning)$|^(getattr|hasattr|setattr|warn\w*|debug|info|error|exception|critical|TypeVar|cast"
    r"|encode|decode|pack|unpack\w*|calcsize|Struct|namedtuple|import_module|getLogger|open|print)$"
)
"""Calls whose strings are messages, names or formats."""
_TESTS = frozenset("startswith endswith find rfind index count split rsplit partition rpartition".split())
_TESTS |= {"expect", "accept", "consume", "check", "replace"}
_STRIPS = frozenset("strip lstrip rstrip set frozenset".split())
_PATTERNS = frozenset("compile match fullmatch search sub subn finditer findall".split())
_LOOKS_LIKE_A_PATTERN = re.compile(r"\\[bdswBDSW]|\(\?|\[[^\]]+\][*+?{]|\([^()]*\|")
_DISPATCHED = re.compile(r"(?:do|chunk|handle|parse|read|visit|on|decode)_([A-Za-z0-9]*[A-Z][A-Za-z0-9]*)")


def _word(line: int, word: str | bytes, is_telling: bool) -> Iterator[Constant]:
    data = word.encode("utf-8", "surrogatepass") if isinstance(word, str) else word
    if is_word(data):
        yield Constant(line, data, None, is_telling)


def _signs(node: ast.expr) -> Iterator[Constant]:
    """Of a string that stands for a set of characters."""
    text = getattr(node, "value", None)
    if isinstance(text, str | bytes):
        for at in range(len(text)):
            yield from _word(node.lineno, text[at : at + 1], len(text) <= _FEW_SIGNS)


def _pattern(node: ast.Constant, text: str | bytes) -> Iterator[Constant]:
    source = text.decode("latin-1") if isinstance(text, bytes) else text
    # The flags may be given anywhere, but only a verbose pattern is laid out on indented lines.
    for word, is_literal in pattern_words(source, verbose="\n " in source):
        form = word.encode("latin-1", "ignore") if isinstance(text, bytes) else word
        # A change to any line of a long pattern is a change to all that it matches.
        for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)[:_FEW_SIGNS]:
            yield from _word(line, form, is_literal)


def _constant(node: ast.Constant, is_tested: bool, is_pattern: bool) -> Iterator[Constant]:
    value = node.value
    if type(value) is int:
        is_sign = is_tested and (0x20 < value < 0x7F or value == ord("\t"))
        # Two digits are a count; `0x7C` and 124 may be a character.
        is_code = is_sign and (node.end_col_offset or 0) - node.col_offset > 2
        yield Constant(node.lineno, bytes([value]) if is_sign else None, value, is_code)
    elif isinstance(value, str | bytes):
        text = value.decode("latin-1") if isinstance(value, bytes) else value
        if is_pattern or _LOOKS_LIKE_A_PATTERN.search(text):
            yield from _pattern(node, value)
        else:
            yield from _word(node.lineno, value, is_tested or (isinstance(value, bytes) and len(value) > 1))


def _call(node: ast.Call) -> Iterator[Constant]:
    name = called(node)
    yield from _walk(node.func)
    is_pattern = name in _PATTERNS and getattr(getattr(node.func, "value", None), "id", "") in ("re", "regex")
    for at, argument in enumerate([*node.args, *(keyword.value for keyword in node.keywords)]):
        found = _walk(argument, is_tested=name in _TESTS or name == "ord", is_pattern=is_pattern and not at)
        yield from (one for one in found if not (one.word and _NOT_OF_INPUTS.search(name)))
        if name in _STRIPS:
            yield from _signs(argument)


def _walk(node: ast.AST, is_tested: bool = False, is_pattern: bool = False) -> Iterator[Constant]:
    """`is_tested`: the code compares something with this expression, or looks something up in it."""
    match node:
        case ast.Constant():
            yield from _constant(node, is_tested, is_pattern)
        case ast.Name() | ast.Expr(value=ast.Constant()) | ast.Raise() | ast.arg():
            pass
        case ast.Assign(targets=[ast.Name(id=name)]) if name.startswith("__"):
            pass
        case ast.Assign(targets=[ast.Name(id=name)], value=ast.Constant(value=int())) if name.isupper():
            yield from _word(node.lineno, name, is_telling=True)  # A member of an enumeration, as text may name it.
            yield from _walk(node.value)
        case ast.Assign(targets=[ast.Name(id=name)]) if name.isupper():
            yield from _walk(node.value, is_tested=True)
        case ast.Call():
            yield from _call(node)
        case ast.Compare():
            for side in (node.left, *node.comparators):
                yield from _walk(side, is_tested=True)
            if isinstance(node.ops[0], ast.In | ast.NotIn):
                yield from _signs(node.comparators[0])
        case ast.Dict():
            yield from (one for key in node.keys if key for one in _walk(key, is_tested=True))
            yield from (one for value in node.values for one in _walk(value))
        case _:
            if isinstance(node, ast.FunctionDef) and (dispatched := _DISPATCHED.fullmatch(node.name)):
                yield from _word(node.lineno, dispatched[1], is_telling=True)
            keeps = isinstance(node, ast.Tuple | ast.List | ast.Set | ast.BinOp | ast.JoinedStr)
            is_case = isinstance(node, ast.MatchValue | ast.Set)
            for child in ast.iter_child_nodes(node):
                yield from _walk(child, is_case or (keeps and is_tested), keeps and is_pattern)


def constants(tree: ast.Module) -> list[Constant]:
    return list(dict.fromkeys(_walk(tree)))
