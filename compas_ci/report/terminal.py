"""A plan or a result as lines for a terminal. Colour is the caller's to add, by each line's role."""

from collections.abc import Iterator

from compas_ci.model.enums import Mode, Verdict
from compas_ci.model.result import Finding, Result, SubjectResult
from compas_ci.report import affected, words
from compas_ci.report.text import one_line, plural

Line = tuple[str, str]
"""A role (`good`, `bad`, `warn`, `title`, `dim` or none) and the text."""
_MOST_LINES = 16


def plan_lines(subject: SubjectResult) -> Iterator[Line]:
    plan = subject.plan
    yield "title", f"{subject.name}: {'not affected' if plan.mode == Mode.NONE else plan.mode}"
    for terms, reasons in affected.feature_places(subject).items():
        yield "", f"  {one_line(' + '.join(terms))}"
        yield from (("dim", f"    {words.place(r, one_line)}  {r.text}") for r in reasons[:6])
    name, reasons = affected.wider(subject)
    if reasons:
        yield "", f"  {name}"
        yield from (("dim", f"    {words.place(r, one_line)}  {one_line(r.text)}") for r in reasons[:12])


def finding_lines(finding: Finding, out: str | None = None) -> Iterator[Line]:
    """With the output folder, they say what to do next."""
    heading = ", ".join(filter(None, [words.title(finding), words.needs(finding, str), words.standing(finding)]))
    yield "bad" if finding.fails else "warn", f"  {heading}  [{finding.id}]"
    yield from (("", f"    | {line}") for line in words.shown_input(finding).splitlines()[:_MOST_LINES])
    yield from (("", f"    {line}") for line in words.cost_lines(finding))
    at = f" at {one_line(finding.difference)}" if finding.difference else ""
    if finding.base:
        yield "", f"    base{at}: {one_line(finding.base, words.LONGEST_OUTCOME)}"
    yield "", f"    head: {one_line(finding.head, words.LONGEST_OUTCOME)}"
    yield from (("dim", f"      {one_line(frame)}") for frame in finding.trace[-3:])
    owners = f"; owner {', '.join(finding.owners)}" if finding.owners else ""
    if finding.input:
        yield "dim", f"    {plural(finding.count, 'input')} showed it{owners}"
    if finding.input and out is not None:
        yield "dim", f"    {words.next_steps(finding, words.backticked, out)}"


def aimed_lines(subject: SubjectResult) -> Iterator[Line]:
    for line in subject.changed:
        place = f"  {one_line(line.file)}:{line.line}:"
        if failed := next((finding for finding in subject.findings if finding.id == line.finding), None):
            yield "bad", f"{place} failed with {failed.input}"
        elif line.reached:
            yield "", f"{place} reached {plural(line.hits, 'time') if line.hits else 'at import'} without failure"
        else:
            yield "warn", f"{place} not reached{words.why_unreached(line, one_line)}"


def result_lines(result: Result, ran: bool = True, aimed: bool = False, out: str = words.OUT) -> Iterator[Line]:
    for subject in result.subjects:
        yield from plan_lines(subject)
        if ran and subject.is_affected:
            if aimed:
                yield from aimed_lines(subject)
            else:
                yield "", f"  {words.reach(subject)} {words.paths(subject)}".rstrip()
                yield from (("warn", f"  Not reached: {line}") for line in words.unreached(subject, one_line)[:20])
                yield from (("dim", f"  {line}") for line in words.one_sided(subject, one_line)[:6])
            for finding in words.shown(subject):
                yield from finding_lines(finding, out)
        yield from (
            ("warn", f"  {one_line(note, 600)}")
            for note in (*words.remarks(subject), *words.flaky_places(subject, str), *subject.notes)
        )
    yield from (("warn", one_line(note, 600)) for note in result.notes)
    if ran:
        yield (
            "bad" if result.verdict == Verdict.FAIL else "warn" if words.is_in_doubt(result) else "good",
            words.headline(result),
        )
