"""Which features a report calls affected: those that the map names, or else those that the run shows."""

from compas_ci.model.enums import Mode
from compas_ci.model.result import FOR_MANY, FOR_MOST, FOR_NONE, NOT_COMPILED, Reason, SubjectResult, Terms
from compas_ci.spec.notations.kinds import notation_of

_FEW = 3
"""A reviewer takes in so many names."""
_UNKNOWN = "No known feature leads to"
_LEADS = {
    FOR_MOST: "Most inputs run",
    FOR_MANY: "No single feature leads to",
    FOR_NONE: _UNKNOWN,
    NOT_COMPILED: _UNKNOWN,
}


def _mapped(subject: SubjectResult) -> dict[Terms, list[Reason]]:
    """Each slice that the change selected, with one reason a file that holds all of its lines."""
    found: dict[Terms, dict[str, Reason]] = {}
    features = set(subject.plan.features)
    selected = {terms for reason in subject.plan.reasons for terms in reason.slices if features.issuperset(terms)}
    for terms in subject.plan.slices:
        for reason in subject.plan.reasons:
            if terms in selected and any(set(terms) <= set(other) for other in reason.slices):
                known = found.setdefault(terms, {}).get(reason.file, reason)
                lines = tuple(sorted({*known.lines, *reason.lines}))
                found[terms][reason.file] = Reason(known.text, Mode.SLICES, reason.file, lines)
    return {terms: list(reasons.values()) for terms, reasons in found.items()}


def wider(subject: SubjectResult) -> tuple[str, list[Reason]]:
    """What the plan has beyond its slices, and why."""
    plan = subject.plan
    reasons = [reason for reason in plan.reasons if reason.mode == plan.mode and not reason.slices]
    return {Mode.ALL: "All features", Mode.COVER: "A sample of every feature"}.get(plan.mode, "Also"), reasons


def featureless(subject: SubjectResult) -> dict[str, list[Reason]]:
    """The lines that belong to no feature, file by file, under the words that lead up to them.

    A line is left out if the run has more to say of it: that it was not reached, or by which feature it was.
    """
    told = {(line.file, line.line) for line in subject.unreached if subject.inputs}
    told |= {(r.file, line) for reasons in feature_places(subject).values() for r in reasons for line in r.lines}
    for reason in wider(subject)[1]:
        if _lead(reason) not in ("", _UNKNOWN):  # Several deleted statements can share a line of the head.
            told.update((reason.file, line) for line in reason.lines)
    found: dict[str, dict[str, set[int]]] = {}
    for reason in wider(subject)[1]:
        lead = _lead(reason)
        lines = {line for line in reason.lines if lead != _UNKNOWN or (reason.file, line) not in told}
        if lead and lines:
            found.setdefault(lead, {}).setdefault(reason.file, set()).update(lines)
    return {
        lead: [Reason(lead, subject.plan.mode, file, tuple(sorted(lines))) for file, lines in files.items()]
        for lead, files in found.items()
    }


def _lead(reason: Reason) -> str:
    return next((lead for ending, lead in _LEADS.items() if reason.text.endswith(ending)), "")


def other_causes(subject: SubjectResult) -> dict[str, list[Reason]]:
    """What made the run wider, other than lines of code, by its text."""
    found: dict[str, list[Reason]] = {}
    for reason in wider(subject)[1]:
        if not _lead(reason):
            found.setdefault(reason.text, []).append(reason)
    return found


def _of_findings(subject: SubjectResult) -> dict[Terms, list[Reason]]:
    needs = [finding.features for finding in subject.findings if finding.new and finding.features]
    return {terms: [Reason("a finding needs it", Mode.SLICES)] for terms in needs[:_FEW]}


def _is_in_grammar(reason: Reason) -> bool:
    return bool(notation_of(reason.file)) or reason.file.endswith(".fan")


def feature_places(subject: SubjectResult) -> dict[Terms, list[Reason]]:
    """A long list from the map gives way to what the run saw. A short one is only added to.

    What an edit of the grammar selects is always named.
    """
    mapped = _mapped(subject)
    seen = {reason.slices[0]: [reason] for reason in subject.observed if reason.slices}
    if len(mapped) > _FEW and seen:
        return {terms: why for terms, why in mapped.items() if any(map(_is_in_grammar, why))} | seen
    if wider(subject)[1]:
        for terms, reasons in seen.items():
            if terms in mapped and all(map(_is_in_grammar, mapped[terms])):
                mapped[terms] += reasons  # New syntax leads to its new handler.
            elif len(mapped) < _FEW and all(set(terms).isdisjoint(other) for other in mapped):
                mapped[terms] = reasons
    return mapped or seen or _of_findings(subject)


def passed_over(subject: SubjectResult) -> int:
    """How many of the map's slices ran without being named."""
    return len(_mapped(subject).keys() - feature_places(subject).keys())


def features(subject: SubjectResult) -> list[str]:
    return list(dict.fromkeys(value for terms in feature_places(subject) for value in terms))
