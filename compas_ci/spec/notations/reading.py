"""The way in: a file of any notation as a draft, or as a whole grammar."""

import sys
from pathlib import Path

from compas_ci.model.grammar import Grammar, Rule
from compas_ci.model.shape import RECURSION_LIMIT
from compas_ci.spec.locate import ReadFile
from compas_ci.spec.notations.draft import START, Draft, ref
from compas_ci.spec.notations.kinds import Notation, notation_of
from compas_ci.spec.notations.pruning import pruned


def draft_of(path: Path, start: str, read_file: ReadFile) -> Draft:
    """Each reader's library takes a while to import, so only the one that is needed is."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    draft = Draft(read_file)
    match notation_of(path):
        case Notation.ABNF:
            from compas_ci.spec.notations.abnf import read_abnf

            read_abnf(draft, path, start)
        case Notation.ANTLR:
            from compas_ci.spec.notations.antlr import read_antlr

            read_antlr(draft, path, start)
        case Notation.LARK:
            from compas_ci.spec.notations.lark import read_lark

            read_lark(draft, path, start)
        case _:
            from compas_ci.spec.notations.schema import read_schema

            read_schema(draft, path, start)
    return draft


def read_notation(name: str, path: Path, start: str, read_file: ReadFile) -> Grammar:
    draft = draft_of(path, start, read_file)
    rules = {symbol: Rule(symbol, body) for symbol, body in pruned(draft).items()}
    return Grammar(
        name,
        ref(START),
        rules,
        files=tuple(draft.files.items()),
        warnings=tuple(draft.warnings),
        is_borrowed=True,
        schemas=tuple(draft.schemas.items()),
        heads=tuple(draft.heads),
    )
