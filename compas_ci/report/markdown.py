"""The pull request comment. It may be made from an untrusted result, so every string in one is quoted."""

import re
import textwrap
from collections.abc import Sequence

from compas_ci.model.enums import Verdict
from compas_ci.model.result import Finding, Reason, Result, SubjectResult
from compas_ci.report import affected, words
from compas_ci.report.text import code, code_block, one_line, plural

_ICONS = {Verdict.FAIL: "❌", Verdict.PASS: "✅", Verdict.SKIP: "➖"}
_MOST_FINDINGS, _MOST_ROWS, _MOST_FEATURES = 5, 6, 4
_MOST_NOTES = 12
"""Those on what a change does to its own run must never be crowded out."""
_LONGEST_NOTE, _LONGEST_PREVIEW = 1000, 1400
_LINES_OF_A_COMPLAINT = 6


def prose(text: str) -> str:
    """A sentence that may hold anything, with no markup, link or mention left in effect."""
    pieces = re.split(r"`([^`]*)`", one_line(text, _LONGEST_NOTE))
    return "".join(code(piece) if at % 2 else re.sub(r"\S+", _word, piece) for at, piece in enumerate(pieces))


def _word(found: re.Match[str]) -> str:
    """Plain words stay; anything else becomes a code span, apart from the punctuation around it."""
    before, word, after = re.fullmatch(r"(\(?)(.*?)([.,;:)]*)", found[0]).groups()  # type: ignore[union-attr]
    is_plain = re.fullmatch(r"([^\W_]+(['-][^\W\d_]+)*['%]?)?", word) and not re.fullmatch(r"[0-9a-f]{7,40}", word)
    return found[0] if is_plain else f"{before}{code(word.replace('`', chr(39)))}{after}"


def _some(rows: Sequence[str], most: int = _MOST_ROWS) -> list[str]:
    return [*rows[:most], f"and {len(rows) - most:,} more"] if len(rows) > most else list(rows)


def _places(reasons: Sequence[Reason]) -> str:
    return ", ".join(_some([words.place(reason, code) for reason in reasons if reason.file], 3))


def _plan(subject: SubjectResult) -> list[str]:
    rows = [
        " + ".join(map(code, terms[:5])) + (f" from {_places(reasons)}" if reasons[0].file else "")
        for terms, reasons in affected.feature_places(subject).items()
    ]
    others = len(rows[_MOST_FEATURES:]) + affected.passed_over(subject)
    rows = rows[:_MOST_FEATURES] + [f"and {plural(others, 'more feature')}"] * bool(others)
    rows += [f"{lead} {_places(reasons)}" for lead, reasons in affected.featureless(subject).items()]
    causes = [
        prose(text) + (f" ({places})" if (places := _places(reasons)) else "")
        for text, reasons in affected.other_causes(subject).items()
    ]
    rows += [f"All features: {'; '.join(_some(causes, 3))}"] if causes else []
    return [f"- {row}" for row in rows or ["No known feature"]]


def _owner(owner: str, mention: bool) -> str:
    return owner if mention and re.fullmatch(r"@[A-Za-z0-9-]+(/[A-Za-z0-9._-]+)?", owner) else code(owner)


def _outcome(label: str, text: str, where: str = "") -> str:
    """A complaint of several lines keeps them. Its end says the most."""
    if "\n" not in text.strip():
        return f"- {label}: {code(text, words.LONGEST_OUTCOME)}{where}"
    first, *rest = (one_line(line) for line in text.strip().split("\n"))
    lines = [first, *["…"] * (len(rest) > _LINES_OF_A_COMPLAINT), *rest[-_LINES_OF_A_COMPLAINT:]]
    return f"- {label}{where}:\n" + textwrap.indent(code_block("\n".join(lines)), "  ", lambda _: True)


def _finding(finding: Finding, mention: bool, out: str) -> list[str]:
    heading = ", ".join(
        filter(None, [f"**{words.title(finding)}**", words.needs(finding, code), words.standing(finding)])
    )
    if finding.waived:
        return [f"{heading} as {code(finding.id)}: {code(finding.head)}", ""]
    lines = [heading, ""]
    if shown := words.shown_input(finding):
        lines += [code_block(shown[:_LONGEST_PREVIEW]), ""]
    if part := words.grows(finding):
        lines += [f"The input is shown small. What grows is {code(part)}:", ""]
    if rows := [f"| {' | '.join(row)} |" for row in words.cost_rows(finding)]:
        lines += [rows[0], "| ---: | ---: | ---: |", *rows[1:], ""]
    elif finding.base:
        lines.append(_outcome(f"base at {code(finding.difference)}" if finding.difference else "base", finding.base))
    where = f" at {code(f'{finding.place.file}:{finding.place.line}')}" if finding.place else ""
    lines.append(_outcome("head", finding.head, where))
    if finding.owners:
        lines.append(f"- owner {', '.join(_owner(owner, mention) for owner in finding.owners[:5])}")
    return [*lines, f"- {words.next_steps(finding, _whole_code, out)}", ""]


def _whole_code(text: str) -> str:
    return code(text, words.LONGEST_OUTCOME)


def _reach(subject: SubjectResult) -> str:
    """How well a pass was tested matters less once something fails."""
    sentences = [words.reach(subject), words.paths(subject)]
    if missed := words.unreached(subject, code):
        sentences.append(f"Not reached: {', '.join(_some(missed))}.")
    conditions = words.one_sided(subject, code)
    if conditions and not any(finding.fails for finding in subject.findings):
        sentences.append(f"Tested one way only: {', '.join(_some(conditions, 3))}.")
    return " ".join(filter(None, sentences))


def _notes(notes: Sequence[str]) -> list[str]:
    return _some([prose(note) for note in notes if not words.is_about_setup(note)], _MOST_NOTES)


def _subject(subject: SubjectResult, result: Result, out: str) -> list[str]:
    lines = [f"Affected in {code(subject.name)}:", "", *_plan(subject), "", _reach(subject), ""]
    findings = words.shown(subject)
    for finding in findings[:_MOST_FINDINGS]:
        lines += _finding(finding, result.mention_owners, out)
    if len(findings) > _MOST_FINDINGS:
        lines += [f"And {plural(len(findings) - _MOST_FINDINGS, 'more finding')}, in `result.json`.", ""]
    remarks = [
        *words.remarks(subject),
        *words.flaky_places(subject, code),
        *(f"Note: {note}" for note in _notes(subject.notes)),
    ]
    return lines + [line for remark in remarks for line in (remark, "")]


def comment(result: Result, out: str = words.OUT) -> str:
    """`out` is where the reader has the output folder."""
    icon = "⚠️" if words.is_in_doubt(result) else _ICONS[result.verdict]
    lines = [f"### {icon} Compás CI: {words.headline(result, code)}", ""]
    for note in _some([prose(note) for note in words.setup_notes(result)], _MOST_NOTES):
        lines += [f"> {note}", ""]
    for subject in result.subjects:
        if subject.is_affected:
            lines += _subject(subject, result, out)
    idle = [note for subject in result.subjects if not subject.is_affected for note in subject.notes]
    for note in _notes([*result.notes, *idle]):
        lines += [f"Note: {note}", ""]
    if result.verdict != Verdict.SKIP:
        lines.append(f"<sub>{', '.join([*words.commits(result, code), f'seed {result.seed}'])}</sub>")
    return "\n".join(lines).rstrip() + "\n"
