"""What a result has to say about particular lines. Annotations, SARIF and JUnit share it."""

import posixpath
from dataclasses import dataclass, replace

from compas_ci.model.enums import Gap
from compas_ci.model.result import ChangedLine, Finding, Result, SubjectResult
from compas_ci.report import obstacles, words
from compas_ci.report.text import one_line

_MOST_LINES = 12
"""Of an input."""


@dataclass(frozen=True)
class Mark:
    rule: str
    """The kind of finding, or of gap."""
    level: str
    """`error`, `warning` or `note`."""
    title: str
    text: str
    file: str = ""
    """From the repository's top. Empty if no file of the repository is to blame."""
    first: int = 1
    last: int = 1
    identity: str = ""
    """The same in every run that has the finding."""


def heading(finding: Finding) -> str:
    return ", ".join(filter(None, [words.title(finding), words.needs(finding, one_line), words.standing(finding)]))


def details(finding: Finding, out: str) -> str:
    at = f" at {finding.difference}" if finding.difference else ""
    where = f" at {finding.place.file}:{finding.place.line}" if finding.place else ""
    lines = [f"base{at}: {finding.base}"] if finding.base else []
    lines += [f"head: {finding.head}{where}", f"input: {finding.input}"]
    lines += [f"  | {line}" for line in words.shown_input(finding).splitlines()[:_MOST_LINES]]
    lines += [*words.cost_lines(finding), words.next_steps(finding, words.backticked, out)]
    return "\n".join(one_line(line, 600) for line in lines)


def _blamed(subject: SubjectResult, finding: Finding) -> tuple[str, int]:
    """A changed line where there is one: reviewers see no others. Best is one that the finding's values lead to."""
    place, needed = finding.place, set(finding.features)
    if place and any((line.file, line.line) == (place.file, place.line) for line in subject.changed):
        return place.file, place.line
    on_stack = [(line.file, line.line) for line in subject.changed if line.finding == finding.id]
    reached = on_stack or [(line.file, line.line) for line in subject.changed if line.reached]
    reasons = [reason for reason in subject.plan.reasons if reason.file]
    matching = {(r.file, n) for r in reasons if any(needed.intersection(terms) for terms in r.slices) for n in r.lines}
    candidates = reached or [(reason.file, line) for reason in reasons for line in reason.lines]
    if finding.new and candidates:
        return min(candidates, key=lambda at: (at not in matching, not place or at[0] != place.file))
    return (place.file, place.line) if place else (reasons[0].file if reasons else "", 1)


def _from_top(prefix: str, file: str) -> str:
    path = posixpath.normpath(posixpath.join(prefix, file))
    return "" if not file or path.startswith(("/", "../")) else path


def finding_marks(subject: SubjectResult, prefix: str = ".", out: str = words.OUT) -> list[Mark]:
    """None for a finding whose details are withheld. `prefix` is the config's folder, from the repository's top."""
    marks = []
    for finding in words.shown(subject):
        file, line = _blamed(subject, finding)
        level = "error" if finding.fails else "warning" if finding.new and not finding.waived else "note"
        title, path, line = f"{one_line(subject.name)}: {heading(finding)}", _from_top(prefix, file), max(line, 1)
        marks.append(
            Mark(finding.kind, level, title, details(finding, out), path, line, line, f"{subject.name}-{finding.id}")
        )
    return marks


def _unreached_marks(subject: SubjectResult, prefix: str, level: str) -> list[Mark]:
    """One for each run of changed lines that no input reached."""
    runs: list[tuple[ChangedLine, list[int]]] = []
    for line in sorted(subject.unreached if subject.inputs else (), key=lambda line: (line.file, line.line)):
        if runs and (runs[-1][0].file, runs[-1][1][-1] + 1) == (line.file, line.line):
            runs[-1][1].append(line.line)
        else:
            runs.append((line, [line.line]))

    def mark(text: str, file: str, first: int, last: int) -> Mark:
        title = f"{one_line(subject.name)}: Not reached"
        identity = f"{subject.name}-{file}:{first}"
        return Mark(Gap.UNREACHED, level, title, text, _from_top(prefix, file), first, last, identity)

    marks = []
    for first, lines in runs:
        text = f"No input reached {'this changed line' if len(lines) == 1 else 'these changed lines'}."
        text += " This code was not compiled." if first.left_out else ""
        text += f" Why: {obstacles.cause(first.obstacle, words.backticked)}." if first.obstacle else ""
        text += f" Nearest feature: {one_line(' and '.join(first.nearest[:3]))}." if first.nearest else ""
        marks.append(mark(text, first.file, lines[0], lines[-1]))
    text = "No input reached the lines that were deleted here."
    return marks + [mark(text, line.file, line.line, line.line) for line in subject.unreached_deletions]


def _flaky_marks(subject: SubjectResult, prefix: str) -> list[Mark]:
    """They tell no more than the comment does, since a failure that did not repeat may be an old one."""
    marks = []
    for finding in subject.new_flaky:
        file, line = _blamed(subject, replace(finding, place=None))
        text = f"A failure of the kind `{one_line(finding.kind)}` showed once, and did not repeat in fresh processes."
        title = f"{one_line(subject.name)}: Flaky failure"
        line = max(line, 1)
        identity = f"{subject.name}-flaky-{finding.id}"
        marks.append(Mark(Gap.FLAKY, "error", title, text, _from_top(prefix, file), line, line, identity))
    return marks


def gap_marks(result: Result, subject: SubjectResult, prefix: str = ".") -> list[Mark]:
    """Of what fails the run without being a finding."""
    gaps = result.failing_gaps(subject)
    unreached = _unreached_marks(subject, prefix, "error") if Gap.UNREACHED in gaps else []
    return unreached + (_flaky_marks(subject, prefix) if Gap.FLAKY in gaps else [])


def verdict_marks(result: Result, prefix: str = ".", out: str = words.OUT) -> list[Mark]:
    marks = [mark for subject in result.subjects for mark in finding_marks(subject, prefix, out)]
    return marks + [mark for subject in result.subjects for mark in gap_marks(result, subject, prefix)]


def all_marks(result: Result, prefix: str = ".") -> list[Mark]:
    """Also the unreached lines that fail nothing."""
    lenient = (subject for subject in result.subjects if Gap.UNREACHED not in result.failing_gaps(subject))
    notes = [mark for subject in lenient for mark in _unreached_marks(subject, prefix, "note")]
    return verdict_marks(result, prefix) + notes
