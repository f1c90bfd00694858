"""ANTLR 4: a combined grammar, or a parser grammar with the lexer that it names."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from compas_ci.errors import SpecError
from compas_ci.model.grammar import Alt, Expr, Literal, Repeat
from compas_ci.spec.notations.antlr_files import Source, Written, read_source
from compas_ci.spec.notations.antlr_tokens import code_in, literal_source, only_literal, tokens_of, unquoted
from compas_ci.spec.notations.draft import Draft, either, nothing, ref, sequence, symbol, uses
from compas_ci.spec.notations.lexing import Token
from compas_ci.spec.notations.spacing import place_tokens

_COUNTS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_STAND_INS = 3
"""So many tokens stand for any token."""
_PREDICATES = "predicates are not run, so some inputs may be refused."
_ACTIONS = "actions are not run."


class _Rules:
    def __init__(self, draft: Draft, source: Source) -> None:
        self._draft = draft
        self._lexed = tokens_of(source, draft)
        self._spelt: dict[str, Token] = {}
        """The tokens that only parser rules have. They win over all others."""
        named = reversed(source.lexer_rules.items())
        self._by_text = {text: symbol(name) for name, rule in named if (text := only_literal(rule))}
        self._rule: Written
        self.ending: list[str] = []
        """The rules that have `EOF`."""

    @property
    def tokens(self) -> list[Token]:
        return [*self._spelt.values(), *self._lexed]

    def define(self, name: str, rule: Written) -> None:
        """A labelled alternative becomes a rule, so that the choices in it are named after it too."""
        self._rule = rule
        branches: list[Expr] = []
        labels: list[str] = []
        written = rule.tree.ruleBlock().ruleAltList().labeledAlt()
        for one, body in zip(written, self._branches([one.alternative() for one in written]), strict=True):
            label = one.identifier().getText() if one.identifier() else ""
            if label and len(written) > 1:
                own = self._draft.fresh(symbol(label))
                self._draft.define(own, body, rule.place(one))
                body = ref(own)
            branches.append(body)
            labels.append(label)
        body = Alt(tuple(branches), labels=tuple(labels)) if len(branches) > 1 else branches[0]
        self._draft.define(symbol(name), body, rule.place())

    def _branches(self, alternatives: Sequence[Any]) -> list[Expr]:
        """`';' | EOF | {newline()}?` is a semicolon: only that is right wherever the rule is used."""
        found = [sequence(map(self._element, one.element())) for one in alternatives]
        is_conditional = [
            isinstance(body, Literal) and any(one.QUESTION() or one.getText() == "EOF" for one in written.element())
            for body, written in zip(found, alternatives, strict=True)
        ]
        if all(is_conditional):
            return found
        return [nothing() if is_cut else body for body, is_cut in zip(found, is_conditional, strict=True)]

    def _element(self, element: Any) -> Expr:
        if element.actionBlock():
            return Literal("")
        holder = element.labeledElement() or element.ebnf() or element
        block = holder.block() if holder is not element else None
        item = either(self._branches(block.altList().alternative())) if block else self._atom(holder.atom())
        suffix = element.ebnf().blockSuffix() if element.ebnf() else element.ebnfSuffix()
        return Repeat(item, *_COUNTS[suffix.getText()[0]]) if suffix and not isinstance(item, Literal) else item

    def _atom(self, atom: Any) -> Expr:
        written = atom.start.text
        if written == "EOF":
            self.ending.append(symbol(self._rule.tree.RULE_REF().getText()))
            return Literal("")
        if written not in ".~":
            return self._draft.use(self._name(written), self._rule.place(atom))
        negated = atom.notSet()
        elements = (
            [] if not negated else negated.blockSet().setElement() if negated.blockSet() else [negated.setElement()]
        )
        excluded = {self._name(element.start.text) for element in elements}
        plain = [
            one for one in self.tokens if not (one.mode or one.is_skipped or any(one.after) or one.name in excluded)
        ]
        plain.sort(key=lambda token: token.word is not None)
        return either(map(ref, dict.fromkeys(token.name for token in plain[:_STAND_INS])))

    def _name(self, written: str) -> str:
        if not written.startswith("'"):
            return symbol(written)
        if written not in self._by_text and written not in self._spelt:
            source = literal_source(unquoted(written), self._rule.ignores_case)
            self._spelt[written] = Token(written, source, [("", source)])
            self._draft.places.setdefault(written, self._rule.place())
        return self._by_text.get(written, written)


def _note_code(draft: Draft, source: Source) -> None:
    for rule in (*source.parser_rules.values(), *source.lexer_rules.values()):
        for node, is_predicate in code_in(rule.tree):
            draft.doubt(rule.place(node), _PREDICATES if is_predicate else _ACTIONS)


def read_antlr(draft: Draft, path: Path, start: str) -> None:
    source = read_source(draft, path)
    if not source.parser_rules:
        raise SpecError(f"{source.file}:1: there is no parser rule. Name the parser grammar, which names its lexer.")
    for name, rule in source.parser_rules.items():
        draft.places[symbol(name)] = rule.place()
    for name, rule in (source.parser_rules | source.lexer_rules).items():
        draft.note_head(symbol(name), rule.place())
    rules = _Rules(draft, source)
    for name, rule in source.parser_rules.items():
        rules.define(name, rule)
    _note_code(draft, source)
    used = {other for name, body in draft.rules.items() for other in uses(body) if other != name}
    entries = [name for name in dict.fromkeys(rules.ending) if name not in used]
    draft.begin_at(start, entries or [symbol(name) for name in source.parser_rules], source.file)
    lexed = {token.name for token in rules.tokens}
    for name in sorted(used - lexed - draft.rules.keys()):
        if name in source.declared or name in source.lexer_rules:
            place = source.declared.get(name) or source.lexer_rules[name].place()
            draft.lack(name, place, f"only code makes the token `{name}`")
        elif name[0].isupper():  # ANTLR only warns of such a token.
            draft.lack(name, draft.places[name], f"the token `{name}` is not defined")
    place_tokens(draft, rules.tokens, knows_context=False)
