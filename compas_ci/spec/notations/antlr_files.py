"""The files of an ANTLR grammar as parse trees, by the parser of ANTLR's own syntax that Fandango ships."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from antlr4 import BailErrorStrategy, CommonTokenStream, InputStream, PredictionMode
from antlr4.error.ErrorListener import ErrorListener
from antlr4.error.Errors import ParseCancellationException
from fandango.converters.antlr.ANTLRv4Lexer import ANTLRv4Lexer
from fandango.converters.antlr.ANTLRv4Parser import ANTLRv4Parser

from compas_ci.errors import CompasError, SpecError
from compas_ci.spec.notations.draft import NESTING_LIMIT, Draft, check_rule_count
from compas_ci.spec.notations.kinds import antlr_files

_RULE_HEAD = re.compile(r"(?:^|;)\s*(?:fragment\s+)?\w+\s*:", re.MULTILINE)


@dataclass(frozen=True)
class Written:
    """One rule."""

    tree: Any
    file: str
    mode: str = ""
    ignores_case: bool = False

    def place(self, node: Any = None) -> str:
        return f"{self.file}:{(node or self.tree).start.line}"


@dataclass
class Source:
    """A grammar with all that it imports. Of two rules with one name, the first that was read counts."""

    file: str = ""
    parser_rules: dict[str, Written] = field(default_factory=dict)
    lexer_rules: dict[str, Written] = field(default_factory=dict)
    declared: dict[str, str] = field(default_factory=dict)
    """The names under `tokens`, with their places."""


class _Refuser(ErrorListener):  # type: ignore[misc]
    def __init__(self, file: str) -> None:
        self._file = file

    def syntaxError(self, _reader: Any, _symbol: Any, line: int, _column: int, message: str, _error: Any) -> None:
        raise SpecError(f"{self._file}:{line}: not valid ANTLR 4: {message.partition(' expecting {')[0][:200]}.")


def _parse(file: str, text: str) -> Any:
    check_rule_count(len(_RULE_HEAD.findall(text)), file)
    lexer = ANTLRv4Lexer(InputStream(text))
    stream = CommonTokenStream(lexer)
    parser = ANTLRv4Parser(stream)
    for reader in (lexer, parser):
        reader.removeErrorListeners()
        reader.addErrorListener(_Refuser(file))
    stream.fill()
    depth = 0
    for token in stream.tokens:
        depth += (token.type == ANTLRv4Parser.LPAREN) - (token.type == ANTLRv4Parser.RPAREN)
        if depth > NESTING_LIMIT:
            raise SpecError(f"{file}:{token.line}: the brackets are nested deeper than the limit of {NESTING_LIMIT}.")
    return _quickly(stream) or parser.grammarSpec()


def _quickly(stream: Any) -> Any:
    """Without full context ANTLR is several times as fast, but gives up on some valid grammars."""
    parser = ANTLRv4Parser(stream)
    parser.removeErrorListeners()
    parser._errHandler = BailErrorStrategy()
    parser._interp.predictionMode = PredictionMode.SLL
    try:
        return parser.grammarSpec()
    except ParseCancellationException:
        stream.seek(0)
        return None


def _options(block: Any) -> dict[str, Any]:
    return {option.identifier().getText(): option.optionValue() for option in block.option()} if block else {}


def _ignores_case(options: dict[str, Any], default: bool) -> bool:
    return options["caseInsensitive"].getText() == "true" if "caseInsensitive" in options else default


def _add(source: Source, draft: Draft, path: Path, ignores_case: bool) -> None:
    file, text = draft.read(path)
    source.file = source.file or file
    tree = _parse(file, text)
    prequels = tree.prequelConstruct()
    options = {name: value for one in prequels for name, value in _options(one.optionsSpec()).items()}
    ignores_case = _ignores_case(options, ignores_case)
    specs = tree.rules().ruleSpec()
    for rule in filter(None, (spec.parserRuleSpec() for spec in specs)):
        source.parser_rules.setdefault(rule.RULE_REF().getText(), Written(rule, file, "", ignores_case))
    lexical = [("", spec.lexerRuleSpec()) for spec in specs if spec.lexerRuleSpec()]
    lexical += [(mode.identifier().getText(), rule) for mode in tree.modeSpec() for rule in mode.lexerRuleSpec()]
    for mode, rule in lexical:
        written = Written(rule, file, mode_name(mode), _ignores_case(_options(rule.optionsSpec()), ignores_case))
        source.lexer_rules.setdefault(rule.TOKEN_REF().getText(), written)
    named = [options["tokenVocab"]] if "tokenVocab" in options else []
    for prequel in prequels:
        if prequel.tokensSpec() and prequel.tokensSpec().idList():
            names = prequel.tokensSpec().idList().identifier()
            source.declared |= {name.getText(): f"{file}:{name.start.line}" for name in names}
        if prequel.delegateGrammars():
            named += [one.identifier()[-1] for one in prequel.delegateGrammars().delegateGrammar()]
    for node in named:
        name = node.getText().strip("'")
        found = _existing(draft, antlr_files(path, name))
        if not found:
            raise SpecError(f"{file}:{node.start.line}: {name}.g4 is not beside this file, nor in `imports`.")
        if str(found.resolve()) not in draft.files:
            _add(source, draft, found, ignores_case)


def _existing(draft: Draft, paths: list[Path]) -> Path | None:
    for path in paths:
        try:
            draft.read_file(path.resolve())
            return path
        except CompasError:
            if path.is_file():
                raise
    return None


def mode_name(written: str) -> str:
    return "" if written in ("DEFAULT_MODE", "0") else written


def read_source(draft: Draft, path: Path) -> Source:
    source = Source()
    _add(source, draft, path, ignores_case=False)
    return source
