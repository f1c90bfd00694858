"""The pull request comment. It may be made from an untrusted result, so every string in one is quoted."""

import re
from collections.abc import Sequence

from compas_ci.model.enums import Verdict
from compas_ci.model.result import Finding, Result, SubjectResult
from compas_ci.report import affected, words
from compas_ci.report.text import code, code_block, one_line, plural

_ICONS = {Verdict.FAIL: "❌", Verdict.PASS: "✅", Verdict.SKIP: "➖"}
_MOST_FINDINGS, _MOST_ROWS = 5, 6
_MOST_NOTES = 12
"""Those on what a change does to its own run must never be crowded out."""
_LONGEST_NOTE = 1000


def prose(text: str) -> str:
    """A sentence that may hold anything, with no markup, link or mention left in effect."""
    pieces = re.split(r"`([^`]*)`", one_line(text, _LONGEST_NOTE))
    return "".join(code(piece) if at % 2 else re.sub(r"\S+", _word, piece) for at, piece in enumerate(pieces))


def _word(found: re.Match[str]) -> str:
    """Plain words stay; anything else becomes a code span, apart from the punctuation around it."""
    before, word, after = re.fullmatch(r"(\(?)(.*?)([.,;:)]*)", found[0]).groups()  # type: ignore[union-attr]
    is_plain = re.fullmatch(r"([^\W_]+(['-][^\W\d_]+)*%?)?", word) and not re.fullmatch(r"[0-9a-f]{7,40}", word)
    return found[0] if is_plain else f"{before}{code(word.replace('`', chr(39)))}{after}"


def _some(rows: Sequence[str], most: int = _MOST_ROWS) -> list[str]:
    return [*rows[:most], f"and {len(rows) - most:,} more"] if len(rows) > most else list(rows)


def _plan(subject: SubjectResult) -> list[str]:
    rows = [
        f"{' + '.join(map(code, terms[:5]))} from {', '.join(_some([words.place(r, code) for r in reasons], 3))}"
        if reasons[0].file
        else " + ".join(map(code, terms[:5]))
        for terms, reasons in affected.feature_places(subject).items()
    ]
    rows = _some(rows)
    if others := affected.passed_over(subject):
        rows.append(f"The map leads there from {plural(others, 'other feature')} too.")
    name, reasons = affected.wider(subject)
    if reasons:
        places: dict[str, list[str]] = {}
        for reason in reasons:
            places.setdefault(reason.text, []).extend([words.place(reason, code)] if reason.file else [])
        why = [prose(text) + (f" ({', '.join(_some(at, 3))})" if at else "") for text, at in places.items()]
        rows.append(f"{name}: {'; '.join(_some(why, 3))}")
    return [f"- {row}" for row in rows]


def _owner(owner: str, mention: bool) -> str:
    return owner if mention and re.fullmatch(r"@[A-Za-z0-9-]+(/[A-Za-z0-9._-]+)?", owner) else code(owner)


def _finding(finding: Finding, mention: bool) -> list[str]:
    heading = ", ".join(
        filter(None, [f"**{words.title(finding)}**", words.needs(finding, code), words.standing(finding)])
    )
    lines = [heading, ""]
    if finding.preview or finding.size:
        lines += [code_block(finding.preview[:1400]), ""]
    if rows := [f"| {' | '.join(row)} |" for row in words.cost_rows(finding)]:
        lines += [rows[0], "| ---: | ---: | ---: |", *rows[1:], ""]
    lines += [f"- grows: {code(part)}"] if (part := words.grows(finding)) else []
    at = f" at {code(finding.difference)}" if finding.difference else ""
    where = f" at {code(f'{finding.place.file}:{finding.place.line}')}" if finding.place else ""
    lines += [f"- base{at}: {code(finding.base)}"] if finding.base else []
    lines.append(f"- head: {code(finding.head)}{where}")
    facts = [f"id {code(finding.id)}", f"input {code(finding.input or '')} ({plural(finding.size, 'byte')})"]
    facts += [f"owner {', '.join(_owner(owner, mention) for owner in finding.owners[:5])}"] if finding.owners else []
    return [*lines, f"- {', '.join(facts)}", ""]


def _subject(subject: SubjectResult, result: Result) -> list[str]:
    lines = [f"Affected in {code(subject.name)}:", "", *_plan(subject), "", words.reach(subject)]
    if paths := words.paths(subject):
        lines[-1] += f" {paths}"
    if missed := words.unreached(subject, code):
        lines[-1] += f" Not reached: {', '.join(_some(missed))}."
    if conditions := words.one_sided(subject, code):
        lines[-1] += f" Tested one way only: {', '.join(_some(conditions, 3))}."
    lines.append("")
    findings = words.shown(subject)
    for finding in findings[:_MOST_FINDINGS]:
        lines += _finding(finding, result.mention_owners)
    if len(findings) > _MOST_FINDINGS:
        lines += [f"And {plural(len(findings) - _MOST_FINDINGS, 'more finding')}, in `result.json`.", ""]
    remarks = [*words.remarks(subject), *words.flaky_places(subject, code), *map(prose, subject.notes[:_MOST_NOTES])]
    return lines + ([*(f"- {remark}" for remark in remarks), ""] if remarks else [])


def comment(result: Result) -> str:
    icon = "⚠️" if words.is_in_doubt(result) else _ICONS[result.verdict]
    lines = [f"### {icon} Compás CI: {words.headline(result, code)}", ""]
    for subject in result.subjects:
        if subject.is_affected:
            lines += _subject(subject, result)
    idle = [note for subject in result.subjects if not subject.is_affected for note in subject.notes]
    if notes := [*result.notes, *idle]:
        lines += [*(f"- Note: {note}" for note in _some([prose(note) for note in notes], _MOST_NOTES)), ""]
    if result.verdict != Verdict.SKIP:
        commits = [f"{side} {code(sha[:10])}" for side, sha in (("base", result.base), ("head", result.head)) if sha]
        lines.append(f"<sub>{', '.join([*commits, f'seed {result.seed}'])}</sub>")
    return "\n".join(lines).rstrip() + "\n"
