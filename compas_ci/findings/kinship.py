"""Whether two findings of one run come from one fault."""

from compas_ci.features.model import Values
from compas_ci.findings.examining import Found
from compas_ci.model.enums import Kind, Origin


def _has_values_of(model: Values, one: Found, other: Found) -> bool:
    needs = model.mask(other.finding.features)
    return bool(needs) and one.mask & needs == needs


def _are_related(model: Values, first: Found, second: Found) -> bool:
    """One statement can hold two faults, as a table does. Then neither input has a value that the other needs."""
    ours = model.mask(first.finding.features)
    theirs = model.mask(second.finding.features)
    return not ours or not theirs or bool(ours & second.mask or theirs & first.mask)


def have_one_cause(model: Values, first: Found, second: Found) -> bool:
    """Whatever their kinds: they go back to the same changed code, and the values that they need agree."""
    if not first.blame or not second.blame or first.blame.marks != second.blame.marks:
        return False
    # Damage can put a construct into an input without its label, so there the trace has to decide.
    is_mutated = first.finding.origin != Origin.VALID or second.finding.origin != Origin.VALID
    if first.blame.is_whole_change or (first.blame.is_traced and is_mutated):
        return _are_related(model, first, second)
    return _has_values_of(model, second, first) or (first.blame.is_traced and _has_values_of(model, first, second))


def _differ_in_passing(first: Found, second: Found) -> bool:
    """One input runs changed code in further functions too, yet needs no further value: it only passes by."""
    if not first.blame or not second.blame or not first.blame.is_traced or not second.blame.is_traced:
        return False
    if first.symptom_id != second.symptom_id or not first.finding.features:
        return False
    fewer, more = sorted((first.blame.marks, second.blame.marks), key=len)
    functions = {mark[:2] for mark in fewer}
    is_elsewhere = fewer < more and not any(mark[:2] in functions for mark in more - fewer)
    return is_elsewhere and set(first.finding.features) == set(second.finding.features)


def is_one_bug(model: Values, first: Found, second: Found) -> bool:
    """Whether accepting the first may accept the second. A parser that loses its way gives up at many places."""
    if first.finding.id == second.finding.id:
        return True
    if second.is_withheld:  # Inputs that also break the base come last, and count towards one that does not.
        return second.finding.id == first.symptom_id
    is_graver = second.finding.origin == Origin.VALID != first.finding.origin
    is_graver |= second.finding.is_breach and not first.finding.is_breach
    if first.finding.kind != second.finding.kind or is_graver:
        return False
    if second.is_located and second.finding.kind != Kind.REJECTED:
        return False
    if not first.blame or not second.blame:
        return False
    is_like = first.blame == second.blame and first.blame.is_traced and first.finding.kind != Kind.CHANGED
    if is_like and first.broad_ids & second.broad_ids and len(first.blame.marks) == 1:
        return True  # One statement's fault, which a helper shows to each of its callers.
    return have_one_cause(model, first, second) or _differ_in_passing(first, second)
