"""Choosing `rejects`: the package's own exceptions, and the built-in ones that it is seen to raise on purpose."""

from collections import Counter
from collections.abc import Sequence

from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import CRASH, Outcome, failure_of
from compas_ci.scaffold.evidence import Guess
from compas_ci.scaffold.offers import Offer

MOST_REJECTS = 8
"""The user has to check each, on one line of the config."""
_FOR_BAD_INPUT = ("ValueError", "SyntaxError", "EOFError", "OSError", "UnicodeError", "NotImplementedError")
"""A `TypeError` or an `IndexError` is what a fault looks like, so it never becomes a refusal."""
_OF_PARSER_LIBRARIES = {
    "lark.UnexpectedInput": ("UnexpectedCharacters", "UnexpectedEOF", "UnexpectedToken"),
    "antlr4.error.Errors.ParseCancellationException": ("ParseCancellationException",),
}
"""Each with the classes that it covers. Not all of Lark's errors: it wraps a transformer's crash in one."""
_UNDECODABLE = "UnicodeDecodeError"
_LEAST_SEEN = 2


def refusals(offers: Sequence[Offer], outcomes: Sequence[Outcome], layout: Layout, decodes: bool) -> Guess[list[str]]:
    """`outcomes` come from a harness without `rejects`, so each exception is a crash there."""
    failures = [failure_of(outcome, layout) for outcome in outcomes if outcome.status == CRASH]
    seen = {failure.exception for failure in failures}
    errors = sorted((offer for offer in offers if offer.kind == "error"), key=lambda offer: offer.own_name not in seen)
    public = [offer for offer in errors if "._" not in offer.module or offer.own_name in seen]
    own = [offer.path for offer in public or errors][:MOST_REJECTS]
    meant = Counter(one.exception for one in failures if one.place and f"raise {one.exception}" in one.place.text)
    raised = [name for name in _FOR_BAD_INPUT if meant[name] >= _LEAST_SEEN]
    reasons = [f"the package defines {len(own)} of them"] if own else []
    reasons += [f"its code answers {meant[name]} inputs with `raise {name}`" for name in raised]
    for path, names in _OF_PARSER_LIBRARIES.items():
        if met := seen.intersection(names).difference(offer.own_name for offer in errors):
            raised.append(path)
            reasons.append(f"its parser raises {min(met)}")
    if (decodes or _UNDECODABLE in seen) and "ValueError" not in raised:
        raised.append(_UNDECODABLE)
        reasons.append(f"the {'harness' if decodes else 'package'} decodes its input")
    return Guess([*own, *raised], " and ".join(reasons) if raised else "the package defines these exceptions")
