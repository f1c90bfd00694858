"""C and C++ behind the interface of `languages.source`. A header does not say which it is, so they are one."""

from collections.abc import Sequence

from compas_ci.languages.compiled.language import CompiledLanguage
from compas_ci.languages.compiled.tokens import Span, Token


class _C(CompiledLanguage):
    suffixes = (".c", ".h", ".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx", ".h++", ".inl", ".ipp", ".tcc")

    def outline(self, data: bytes) -> tuple[Sequence[Token], list[Span]]:
        from compas_ci.languages.c.outline import outline

        return outline(data)

    def as_function(self, body: str) -> str:
        return f"void f() {{\n{body}\n}}"


C = _C()
