"""What keeps a run without a failing finding from a tick: each way in which the change was not fully tested."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from compas_ci.model.enums import Compared, Kind, Stop
from compas_ci.model.result import CAUSED_BY, Result, Shortfall, SubjectResult
from compas_ci.report import obstacles
from compas_ci.report.text import Quote, plural

_ENOUGH_INPUTS = 500
"""With so many, a plan finds 99% of planted faults."""
_MOST_NAMES = 3
_FAULTS = frozenset(
    "AssertionError AttributeError IndexError KeyError NameError RecursionError TypeError UnboundLocalError"
    " ZeroDivisionError".split()
)
"""Exceptions that a parser seldom raises on purpose."""


@dataclass(frozen=True)
class Caveat:
    what: str
    """It follows "Passed, with"."""
    advice: str
    """The cause, or the next step."""


def _names(names: Sequence[str], quote: Quote, word: str) -> str:
    return f" {word} ".join(map(quote, names[:_MOST_NAMES]))


def _cause(shortfall: Shortfall, quote: Quote) -> str:
    if shortfall.missing:
        return f"install {_names(shortfall.missing, quote, 'and')}, which cannot be imported here"
    if shortfall.changed:
        return f"the map had another {_names(shortfall.changed, quote, 'and')}, so check that and rebuild the map"
    return "install what the map was built with, or rebuild the map"


def _shortfalls(subjects: Sequence[SubjectResult], quote: Quote) -> Iterator[Caveat]:
    for subject in subjects:
        if subject.shortfall:
            yield Caveat("less code reached than the map expects", _cause(subject.shortfall, quote))
            return


def is_cut_short(subject: SubjectResult) -> bool:
    return subject.stopped in (Stop.BUDGET, Stop.HANGS) and subject.inputs < _ENOUGH_INPUTS


def _short_runs(subjects: Sequence[SubjectResult]) -> Iterator[Caveat]:
    for subject in sorted(filter(is_cut_short, subjects), key=lambda subject: subject.inputs)[:1]:
        advice = "raise the budget" if subject.stopped == Stop.BUDGET else "too many inputs hung"
        yield Caveat(f"only {plural(subject.inputs, 'input')} run", advice)


def _unreached(subjects: Sequence[SubjectResult], has_base: bool, quote: Quote) -> Iterator[Caveat]:
    advice = "extend the spec, the harness or the samples to get there"
    steps = Counter(
        obstacles.advice(line.obstacle, quote) for subject in subjects for line in subject.unreached if line.obstacle
    )
    noun = "changed line" if has_base else "line"
    left_out = sum(line.left_out for subject in subjects for line in subject.unreached)
    if lines := sum(len(subject.unreached) for subject in subjects) - left_out:
        yield Caveat(f"{plural(lines, noun)} not reached", steps.most_common(1)[0][0] if steps else advice)
    if left_out:
        yield Caveat(f"{plural(left_out, noun)} not compiled", "have `build` switch that code on")
    if places := sum(len(subject.unreached_deletions) for subject in subjects):
        yield Caveat(f"{plural(places, 'deletion')} not reached", advice)


def _uncompared(subjects: Sequence[SubjectResult], result: Result) -> Iterator[Caveat]:
    if result.base and any(subject.compared == Compared.NOTHING for subject in subjects):
        unknown = sum(finding.new is None for finding in result.findings)
        lead = f"{plural(unknown, 'failure')} of unknown age and " if unknown else ""
        yield Caveat(f"{lead}no base to compare with", "the base must build and load")
    elif any(subject.compared == Compared.OUTCOMES for subject in subjects):
        yield Caveat("results not compared", "the changed harness does not work on the base")
    elif any(subject.returns_nothing for subject in subjects):
        yield Caveat("results not compared", "have the harness return or print what it parsed")
    elif result.lacks_base:
        yield Caveat("no base to compare with", "the commit before the change could not be had")


def _wrapped_faults(result: Result, quote: Quote) -> Iterator[Caveat]:
    """Some parsers turn every exception into their refusal, and so never crash."""
    for finding in result.findings:
        cause = finding.head.rpartition(CAUSED_BY)[2].partition(":")[0] if CAUSED_BY in finding.head else ""
        if finding.kind == Kind.REJECTED and finding.new and not finding.waived and cause in _FAULTS:
            advice = "check that it is no bug, and have the harness raise such causes"
            yield Caveat(f"a refusal that wraps a new {quote(cause)}", advice)
            return


def caveats(result: Result, quote: Quote = str) -> list[Caveat]:
    """One that may be the cause of another comes before it."""
    subjects = [subject for subject in result.subjects if subject.is_affected]
    found = [*_shortfalls(subjects, quote), *_short_runs(subjects), *_unreached(subjects, bool(result.base), quote)]
    if flaky := sum(len(subject.new_flaky) for subject in subjects):
        found.append(Caveat(plural(flaky, "flaky failure"), "look for chance, time or shared state"))
    return [*_wrapped_faults(result, quote), *found, *_uncompared(subjects, result)]
