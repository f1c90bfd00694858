"""Rust behind the interface of `languages.source`."""

from collections.abc import Sequence

from compas_ci.languages.compiled.language import CompiledLanguage
from compas_ci.languages.compiled.tokens import Span, Token


class _Rust(CompiledLanguage):
    is_rust = True
    suffixes = (".rs",)

    def outline(self, data: bytes) -> tuple[Sequence[Token], list[Span]]:
        from compas_ci.languages.rust.outline import outline

        return outline(data)

    def as_function(self, body: str) -> str:
        return f"fn f() {{\n{body}\n}}"


RUST = _Rust()
