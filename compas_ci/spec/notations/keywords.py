"""Keywords that a grammar lets stand for a name. Real parsers allow fewer of them, so they are seldom drawn."""

import re
from collections.abc import Collection
from dataclasses import replace

from compas_ci.model.grammar import Alt, Expr, Ref
from compas_ci.spec.notations.draft import Draft

_NAME_RULE = re.compile(r"(?:^|_)(?:name|id|ident|identifier|alias)(?:$|_)|[a-z](?:Name|Id|Identifier|Alias)")
_KEYWORD_WEIGHT = 0.03
"""Of all of a rule's keywords together, beside 1 for each other branch."""


def _is_keyword(draft: Draft, expr: Expr, keywords: Collection[str], seen: set[str]) -> bool:
    if isinstance(expr, Alt):
        return bool(expr.items) and all(_is_keyword(draft, item, keywords, seen) for item in expr.items)
    if not isinstance(expr, Ref):
        return False
    if expr.name in keywords or expr.name in seen:
        return True
    seen.add(expr.name)
    return expr.name in draft.rules and _is_keyword(draft, draft.rules[expr.name], keywords, seen)


def prefer_plain_names(draft: Draft, keywords: Collection[str]) -> None:
    """`keywords` are the tokens that are one word. The draft's rules must not have their tokens placed yet."""
    for name, body in draft.rules.items():
        if isinstance(body, Alt) and _NAME_RULE.search(name):
            kinds = [_is_keyword(draft, item, keywords, set()) for item in body.items]
            if any(kinds) and not all(kinds):
                weights = tuple(_KEYWORD_WEIGHT / sum(kinds) if is_keyword else 1 for is_keyword in kinds)
                draft.rules[name] = replace(body, weights=weights)
