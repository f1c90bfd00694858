"""Reading a spec's files with Fandango's parser.

Fandango's own `parse()` would run the spec's Python, open a protocol spec's connections, search
include folders in hash order and forget which rules are standard. So its stages are called one
by one here.
"""

import ast
import logging
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import starmap
from pathlib import Path
from typing import Any

from fandango.language.parse.convert import ConstraintProcessor, GrammarProcessor, PythonProcessor
from fandango.language.parse.parse_tree import parse_tree
from fandango.language.parse.splitter import FandangoSplitter
from fandango.language.stdlib import stdlib
from fandango.logger import LOGGER

from compas_ci.errors import CompasError, SpecError, did_you_mean
from compas_ci.model.clauses import Clause, Quantified, atoms, mentioned
from compas_ci.model.grammar import Grammar
from compas_ci.spec.blocks import set_python_aside
from compas_ci.spec.convert import Definition, convert_formula, convert_rules
from compas_ci.spec.limits import PERMUTATION_LIMIT, RULE_LIMIT, STATEMENT_LIMIT, count_rules
from compas_ci.spec.locate import ReadFile, find_include
from compas_ci.spec.notations.draft import START, Draft
from compas_ci.spec.notations.kinds import notation_of, split_start
from compas_ci.spec.notations.pruning import pruned
from compas_ci.spec.notations.reading import draft_of


@dataclass
class _Parts:
    """Parse trees, each with its file's name and text. Included files come first."""

    productions: list[tuple[Any, str, str]] = field(default_factory=list)
    constraints: list[tuple[Any, str, str]] = field(default_factory=list)
    python: list[tuple[Any, str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass
class _Seen:
    """What the files that were read so far have."""

    python: dict[Path, list[tuple[Any, str, str]]] = field(default_factory=dict)
    """Of each finished file, with that of its includes."""
    rules: int = 0
    drafts: list[Draft] = field(default_factory=list)
    """The included grammars of other notations."""
    heads: list[tuple[str, str, int]] = field(default_factory=list)
    """See `Grammar.heads`."""


class _Processor(GrammarProcessor):  # type: ignore[misc]
    def visitPermutation(self, ctx: Any) -> Any:
        if len(ctx.symbol()) > PERMUTATION_LIMIT:
            raise SpecError(f"a permutation has more items than the limit of {PERMUTATION_LIMIT}.")
        return super().visitPermutation(ctx)


class _Splitter(FandangoSplitter):  # type: ignore[misc]
    """Sorts a file's statements, and only notes its includes."""

    def __init__(self, name: str) -> None:
        super().__init__(name, set())
        self.included: list[tuple[str, int]] = []

    def visitInclude(self, ctx: Any) -> None:
        self.included.append((ctx.STRING().getText()[1:-1], ctx.start.line))


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    """Turns whatever Fandango raises into an error that names the place."""
    try:
        yield
    except RecursionError:
        raise
    except Exception as error:
        # Fandango's syntax errors print as `None`.
        said = error.args[0] if isinstance(error, SyntaxError) and error.args else error
        message = str(said).strip() or type(error).__name__
        if found := re.match(r".*?, line (\d+), column \d+: (.*)", message, re.DOTALL):
            place, message = f"{place}:{found[1]}", found[2].partition(" expecting {")[0][:200]
        raise SpecError(f"{place}: {message}") from None


def _split(name: str, text: str) -> _Splitter:
    splitter = _Splitter(name)
    with _blaming(name):
        splitter.visit(parse_tree(name, text))
    return splitter


def _symbol(production: Any) -> str:
    return str(production.nonterminal().getText()[1:-1])


def _collect(path: Path, folders: list[Path], read_file: ReadFile, files: dict[str, str], seen: _Seen) -> _Parts:
    text, files[str(path)] = read_file(path)
    text, blocks = set_python_aside(text + "\n")
    name = os.path.relpath(path) if path.is_relative_to(Path.cwd()) else path.name
    seen.rules += count_rules(text)
    if seen.rules > RULE_LIMIT:
        raise SpecError(f"{name}: the spec has more rules than the limit of {RULE_LIMIT:,}, used or not.")
    splitter = _split(name, text)
    own = _Parts(
        [(ctx, name, text) for ctx in splitter.productions],
        [(ctx, name, text) for ctx in splitter.constraints],
        [(blocks.get(ctx.start.line, ctx), name, text) for ctx in splitter.python_code],
    )
    seen.heads += [(_symbol(ctx), str(path), ctx.start.line) for ctx in splitter.productions]
    if settings := splitter.grammar_settings:
        own.warnings.append(
            f"{name}:{settings[0].start.line}: `setting` statements are ignored. They tune how Fandango breaks"
            " inputs, and Compás CI has mutations of its own."
        )
    folders = [path.parent, *folders]
    for included, line in splitter.included:
        try:
            found = find_include(included, folders).resolve()
        except CompasError as error:
            raise SpecError(f"{name}:{line}: {error}") from None
        if str(found) not in files and notation_of(found):
            seen.drafts.append(draft_of(found, split_start(included)[1], read_file))
            files.update(seen.drafts[-1].files)
            seen.heads += seen.drafts[-1].heads
        elif str(found) not in files:
            inner = _collect(found, folders, read_file, files, seen)
            own.productions[:0] = inner.productions
            own.constraints[:0] = inner.constraints
            own.warnings += inner.warnings
        # As in Fandango, a file's Python runs before that of each file that includes it.
        own.python[:0] = seen.python.get(found, [])
        if len(own.python) > STATEMENT_LIMIT:
            raise SpecError(f"{name}:{line}: the includes have more statements than the limit of {STATEMENT_LIMIT:,}.")
    seen.python[path] = own.python
    return own


def _define(ctx: Any, place: str, standard: bool) -> tuple[str, Definition]:
    processor = _Processor([], local_variables={}, global_variables={})
    with _blaming(place):
        body = processor.visitAlternative(ctx.alternative())
        generator = None
        if ctx.expression():
            expression, _, searches = processor.searches.visit(ctx.expression())
            generator = (ast.unparse(expression), searches)
    return _symbol(ctx), Definition(body, generator, place, standard)


@cache
def _standard_lines() -> dict[str, str]:
    return {found[1]: found[0] for found in re.finditer(r"^<(\w+)> ::= .*\n", stdlib, re.MULTILINE)}


@cache
def _standard(name: str) -> Definition | None:
    """One rule of the standard library. Parsing only those in use saves most of a second."""
    line = _standard_lines().get(name)
    return _define(_split("<stdlib>", line).productions[0], "<stdlib>", True)[1] if line else None


def _clause(ctx: Any, file: str, text: str, known: set[str]) -> Clause:
    place = f"{file}:{ctx.start.line}"
    with _blaming(place):
        constraint = ConstraintProcessor(None, {}, {}).visitConstraint(ctx)
        formula = convert_formula(constraint)
    bound = {atom.bound.strip("<>") for atom in atoms(formula) if isinstance(atom, Quantified)}
    # Fandango lets a quantifier's body name a symbol that does not exist, and real specs do.
    checked = set(formula.search.names()) if isinstance(formula, Quantified) else mentioned(formula)
    for name in sorted(checked - known - bound):
        raise SpecError(f"{place}: <{name}> is not defined.{did_you_mean(name, known)}")
    source = text[ctx.start.start : ctx.stop.stop + 1].strip()
    return Clause(source, place, formula, soft=bool(ctx.MINIMIZING() or ctx.MAXIMIZING()))


def _python(ctx: Any, file: str, text: str) -> tuple[str, str]:
    """A statement as Fandango understands it, and as it is written if that means the same."""
    if isinstance(ctx, str):
        with warnings.catch_warnings(action="ignore"):
            return ast.unparse(ast.parse(ctx)), ctx
    with _blaming(f"{file}:{ctx.start.line}"):
        source = ast.unparse(ast.fix_missing_locations(PythonProcessor().get_code([ctx])))
        compile(source, file, "exec")
    lines = text[ctx.start.start :].split("\n")[: ctx.stop.line - ctx.start.line + 1]
    for size in (len(lines), len(lines) - 1):  # A block's last token may lie on the next statement's line.
        written = lines[:size]
        while written and (not written[-1].strip() or written[-1].startswith("#")):
            written.pop()
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            if ast.unparse(ast.parse("\n".join(written))) == source:
                return source, "\n".join(written)
    return source, source


def _borrowed(drafts: list[Draft], defined: dict[str, Definition]) -> dict[str, Definition]:
    """The rules of other notations that the spec's own lead to, and do not replace."""
    found: dict[str, Definition] = {}
    needed = [START]
    for one in defined.values():
        needed += one.uses
    for draft in drafts:
        for name, body in pruned(draft, {*defined, *found}, needed).items():
            found[name] = Definition(body, None, draft.places[name], False)
        if draft.schemas:
            draft.doubt(
                draft.places[draft.start], "inputs are not checked against an included schema, so some may break it."
            )
    return found


def _idle_replacements(own: dict[str, Definition], used: set[str], drafts: list[Draft]) -> Iterator[str]:
    """A misspelt name would leave the included rule as it is."""
    theirs = {name for draft in drafts for name in draft.places}
    for name in (name for name in own if drafts and name not in used and name not in theirs):
        yield f"{own[name].place}: <{name}> is not used, and replaces no rule.{did_you_mean(name, theirs)}"


def read(name: str, path: Path, read_file: ReadFile) -> Grammar:
    LOGGER.setLevel(logging.ERROR)
    files: dict[str, str] = {}
    seen = _Seen()
    found = _collect(path.resolve() if path.exists() else path, [], read_file, files, seen)
    defined = dict(_define(ctx, f"{file}:{ctx.start.line}", False) for ctx, file, _ in found.productions)
    own = dict(defined)
    if seen.drafts:
        defined |= _borrowed(seen.drafts, defined)
        found.warnings += [warning for draft in seen.drafts for warning in draft.warnings]
    if "start" not in defined:
        raise SpecError(f"{name}: there is no rule for <start>.")
    known = {*defined, *_standard_lines()}

    def definition(symbol: str, place: str) -> Definition:
        if result := defined.get(symbol) or _standard(symbol):
            return result
        raise SpecError(f"{place}: <{symbol}> is not defined.{did_you_mean(symbol, known)}")

    start, rules = convert_rules(definition)
    found.warnings += _idle_replacements(own, {rule.name for rule in rules.values()}, seen.drafts)
    clauses = tuple(_clause(ctx, file, text, known) for ctx, file, text in found.constraints)
    statements = tuple(starmap(cache(_python), found.python))
    python = "\n".join(source for source, _ in statements)
    grammar = Grammar(name, start, rules, clauses, python, tuple(files.items()), statements, tuple(found.warnings))
    return replace(grammar, is_borrowed=bool(seen.drafts), heads=tuple(seen.heads))
