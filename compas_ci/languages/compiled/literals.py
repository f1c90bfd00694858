"""The strings and the arrays of bytes in test code, each with the test that it stands in."""

import re
from collections.abc import Iterator

from compas_ci.languages.compiled.statements import CompiledSource, CompiledStatement
from compas_ci.languages.compiled.values import Values, callers
from compas_ci.languages.written import FILE_NAME, Likelihood, Quoted

_NO_INPUTS = re.compile(
    r"(?i)printf$|^(e?print(ln)?|f?puts|perror|f?open|getenv|panic|unreachable|expect|cfg\w*|should_panic|env"
    r"|include_\w+|static_assert|section|test_case|subcase|scenario|given|when|then|info|fail|skip\w*)$"
)
"""Calls whose string arguments are names or messages."""
_CHECKS = re.compile(r"(?i)^(assert|expect|check|require|test_assert)|cmp$")
_EXPECTED = re.compile(r"(?i)expect|want")
_DIRECTIVES = ("include", "pragma", "error", "warning", "line", "namespace")
_HEX = re.compile(rb"(?:\s*[0-9a-fA-F]{2})+\s*")
_HAS_HEX = re.compile(r"(?i)hex\w*!?\s*\(|hex::decode")
_JOINERS = ("+", "+=", "<<")
_LEAST_BYTES = 3
"""A shorter list is more often a pair of numbers."""


def _test_of(statement: CompiledStatement) -> str:
    """Its function, or its table. `TEST(Suite, Name)` is `Name`."""
    name = statement.scope.rpartition(".")[2].partition("#")[0]
    if statement.at_import or name == "main":
        return min(statement.binds, default="") if statement.at_import else ""
    return name


def _of_statement(statement: CompiledStatement, values: Values, has_hex: bool) -> Iterator[Quoted]:
    words = [token.text for token in statement.tokens]
    called = callers(words)
    test = _test_of(statement)
    target = words[: words.index("=")] if "=" in words else []
    is_expected = any(map(_EXPECTED.match, target))
    for start, stop, text in values.strings(words):
        if _NO_INPUTS.search(called[start]):
            continue
        likelihood = Likelihood.LIKELY
        if any(word in _JOINERS for word in (*words[start - 1 : start], *words[stop : stop + 1])):
            likelihood = Likelihood.FRAGMENT
        elif is_expected or _CHECKS.search(called[start]) or FILE_NAME.fullmatch(text):
            likelihood = Likelihood.DOUBTFUL
        yield Quoted(text, test, likelihood)
        if has_hex and _HEX.fullmatch(text):
            yield Quoted(bytes.fromhex(text.decode()), test, likelihood)
    for start, _, data in values.byte_lists(words):
        if words[start] != "(" and len(data) >= _LEAST_BYTES:
            is_doubtful = is_expected or _CHECKS.search(called[start])
            yield Quoted(data, test, Likelihood.DOUBTFUL if is_doubtful else Likelihood.LIKELY)


def literals_in(source: CompiledSource, is_rust: bool) -> list[Quoted]:
    values = Values(is_rust)
    has_hex = any(map(_HAS_HEX.search, source.lines))
    statements = (one for one in source.compiled if one.form not in _DIRECTIVES and not one.opens)
    return [literal for statement in statements for literal in _of_statement(statement, values, has_hex)]
