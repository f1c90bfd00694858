"""The sentences that all reports share."""

import posixpath
import shlex

from compas_ci.config import FILE_NAME
from compas_ci.model.enums import Compared, Kind, Origin, Stop, Verdict
from compas_ci.model.result import ABOUT_THE_SETUP, WRITTEN, ChangedLine, Finding, Reason, Result, SubjectResult, amount
from compas_ci.report import obstacles
from compas_ci.report.caveats import caveats
from compas_ci.report.text import Quote, line_ranges, one_line, plural, with_blanks_shown

_TITLES = {Kind.CRASH: "Crash", Kind.HANG: "Hang", Kind.CHANGED: "Changed result", Kind.ROUND_TRIP: "Broken round trip"}
_WITHHELD_SLOWDOWNS = {
    False: "A slowdown that the base also has: details withheld, and not counted against this change.",
    True: "A new slowdown on inputs that harm the base too: details withheld. `compas run --disclose` shows them.",
}
OUT = "compas-out"
"""Where a reader is taken to have the output folder, if nothing else is known."""
LONGEST_OUTCOME = 500
_MOST_COSTS = 6
_STOPS = {Stop.BUDGET: "The time budget ended the run.", Stop.HANGS: "Too many hangs ended the run early."}


def shown(subject: SubjectResult) -> list[Finding]:
    """The findings with details, the failing ones first."""
    return sorted((finding for finding in subject.findings if finding.input), key=lambda finding: not finding.fails)


def is_in_doubt(result: Result) -> bool:
    """Nothing failed, but a tick would claim too much."""
    return result.verdict == Verdict.PASS and bool(caveats(result))


def headline(result: Result, quote: Quote = one_line) -> str:
    failing = sum(finding.fails for finding in result.findings)
    if failing:
        return f"Failed: {plural(failing, 'new finding' if result.base else 'finding')}"
    if result.verdict == Verdict.SKIP:
        return "Nothing to test: no subject is affected"
    found = caveats(result, quote)
    parts = [caveat.what for caveat in found]
    advice = f": {found[0].advice}" if found else ""
    if result.verdict == Verdict.FAIL:
        return f"Failed, with {' and '.join(parts)}{advice}"
    if worth := sum(bool(finding.new) and not finding.waived for finding in result.findings):
        parts.insert(0, f"{plural(worth, 'difference')} to look at")
    return f"Passed, with {' and '.join(parts)}{advice}" if parts else "Passed"


def title(finding: Finding) -> str:
    valid = finding.origin == Origin.VALID
    if finding.kind == Kind.REJECTED:
        return "Valid input refused" if valid else "Mutated input now refused"
    if finding.state:
        return "Reply that the spec does not allow" + ("" if valid else ", in a mutated sequence")
    if finding.is_breach:
        return "Other result in pieces" + ("" if valid else " of a mutated input")
    if finding.kind == Kind.ACCEPTED:
        return "Valid input now accepted" if valid else "Mutated input now accepted"
    if finding.kind == Kind.SLOW:
        return "More memory" if finding.growth and finding.growth.of_memory else "Slowdown"
    name = "Changed output" if finding.difference == WRITTEN else _TITLES.get(finding.kind, "Finding")
    return name + ("" if valid else " on a mutated input")


def standing(finding: Finding) -> str:
    if finding.waived:
        return "accepted in the config"
    if finding.new is False:
        return "the base has it too"
    return "" if finding.fails else "does not fail the check"


def needs(finding: Finding, quote: Quote) -> str:
    if (finding.kind == Kind.SLOW or finding.cuts) and finding.features:
        return "with " + " and ".join(map(quote, finding.features[:6]))
    return "only with " + " and ".join(map(quote, finding.features[:6])) if finding.features else ""


def is_about_setup(note: str) -> bool:
    return note.startswith(ABOUT_THE_SETUP)


def setup_notes(result: Result) -> list[str]:
    """What the change does to its own run. It can explain the verdict, and so stands next to that."""
    notes = [*result.notes, *(note for subject in result.subjects for note in subject.notes)]
    return list(dict.fromkeys(filter(is_about_setup, notes)))


def commits(result: Result, quote: Quote) -> list[str]:
    if result.base and result.base == result.head:
        return [f"base {quote(result.base[:10])}", "head: the uncommitted edits"]
    return [f"{side} {quote(sha[:10])}" for side, sha in (("base", result.base), ("head", result.head)) if sha]


def shown_input(finding: Finding) -> str:
    if finding.preview or finding.size or finding.is_load_failure:
        return with_blanks_shown(finding.preview)
    return "«an empty input»"


def next_steps(finding: Finding, quote: Quote, out: str = OUT) -> str:
    """A reader will paste the command into a shell."""
    folder = posixpath.dirname(posixpath.join(out, finding.input or ""))
    replay = f"Replay: {quote(f'compas replay {shlex.quote(folder)}')} ({plural(finding.size, 'byte')})."
    if finding.waived:
        return replay
    return f"{replay} If intended, list {quote(finding.id)} under {quote('accept')} in {quote(FILE_NAME)}."


def backticked(text: str) -> str:
    """The quoting of plain text."""
    return f"`{one_line(text, LONGEST_OUTCOME)}`"


def grows(finding: Finding) -> str:
    return finding.part if finding.kind == Kind.SLOW else ""


def cost_rows(finding: Finding) -> list[tuple[str, str, str]]:
    """A slow finding's table under its heading; none for any other."""
    growth = finding.growth
    if not growth or not growth.costs:
        return []
    return [("input", "base", "head")] + [
        (plural(cost.size, "byte"), amount(cost.base, growth.of_memory), amount(cost.head, growth.of_memory))
        for cost in growth.costs[:_MOST_COSTS]
    ]


def cost_lines(finding: Finding) -> list[str]:
    """What grows, and the table, as plain text."""
    rows = [f"{size:>16}{base:>13}{head:>13}" for size, base, head in cost_rows(finding)]
    return [f"grows: {one_line(grows(finding))}", *rows] if grows(finding) else rows


def place(reason: Reason, quote: Quote) -> str:
    lines = line_ranges(reason.lines[:12]) + (", …" if len(reason.lines) > 12 else "")
    return quote(f"{reason.file}:{lines}" if lines else reason.file) if reason.file else ""


def reach(subject: SubjectResult) -> str:
    sides = "on base and head" if subject.compared != Compared.NOTHING else "on the head"
    if subject.stopped == Stop.DOES_NOT_LOAD:
        return "No input ran: the head does not load."
    ran = f"{plural(subject.inputs, 'input')} {sides}"
    if not subject.changed:
        return f"Ran {ran}."
    reached = len(subject.changed) - len(subject.unreached)
    return f"{ran} reached {reached:,} of {plural(len(subject.changed), 'changed line')}."


def paths(subject: SubjectResult) -> str:
    if not subject.functions:
        return ""
    count = sum(function.paths for function in subject.functions)
    return f"They took {plural(count, 'path')} through {plural(len(subject.functions), 'changed function')}."


def one_sided(subject: SubjectResult, quote: Quote) -> list[str]:
    """The changed conditions that went one way only, but for those that explain an unreached line."""
    told = [line.obstacle.condition for line in subject.unreached if line.obstacle]
    changed = {(line.file, line.line) for line in subject.changed}
    return [
        f"{obstacles.never(condition, quote)} at {quote(f'{function.file}:{condition.line}')}"
        for function in subject.functions
        for condition in function.one_sided
        if (function.file, condition.line) in changed and condition not in told
    ]


def why_unreached(line: ChangedLine, quote: Quote) -> str:
    if line.left_out:
        return " (not compiled)"
    if line.obstacle:
        return f" ({obstacles.cause(line.obstacle, quote)})"
    return f" (nearest feature: {' and '.join(map(quote, line.nearest[:3]))})" if line.nearest else ""


def unreached(subject: SubjectResult, quote: Quote) -> list[str]:
    groups: dict[tuple[str, str], list[ChangedLine]] = {}
    for line in subject.unreached if subject.inputs else ():
        groups.setdefault((line.file, why_unreached(line, quote)), []).append(line)
    return [
        quote(f"{file}:{line_ranges(line.line for line in lines)}") + why for (file, why), lines in groups.items()
    ] + [f"the lines deleted at {quote(f'{line.file}:{line.line}')}" for line in subject.unreached_deletions]


def flaky_places(subject: SubjectResult, quote: Quote) -> list[str]:
    return [
        f"Only the head failed, at times: {quote(finding.head)} in {quote(f'{place.file}::{place.function}')}."
        for finding in subject.flaky[:3]
        if (place := finding.place)
    ]


def remarks(subject: SubjectResult) -> list[str]:
    """Our own sentences about a subject: none holds text from elsewhere."""
    found = [_STOPS[subject.stopped]] if subject.stopped in _STOPS and subject.inputs < 2000 else []
    if unexamined := subject.counts.get("unexamined"):
        found.append(f"The budget left no time to examine {plural(unexamined, 'more input')} that went wrong.")
    if subject.shortfall:
        sure = plural(subject.shortfall.expected, "statement")
        found.append(f"Inputs missed {subject.shortfall.missed:,} of {sure} that they reached when the map was built.")
    withheld = [finding for finding in subject.findings if not finding.input and finding.kind != Kind.SLOW]
    found += dict.fromkeys(
        _WITHHELD_SLOWDOWNS[bool(finding.new)]
        for finding in subject.findings
        if finding.kind == Kind.SLOW and not finding.input
    )
    if old := sum(finding.new is False for finding in withheld):
        found.append(
            f"{plural(old, 'known failure')}: details withheld, and not counted."
            if subject.compared == Compared.NOTHING
            else f"{plural(old, 'failure')} that the base also has: details withheld,"
            " and not counted against this change."
        )
    if masked := [finding for finding in withheld if finding.new]:
        found.append(
            f"{plural(len(masked), 'new failure')} only on inputs that break the base in another way: details withheld."
            " `compas run --disclose` shows them."
        )
    if unknown := sum(finding.new is None for finding in withheld):
        found.append(
            f"{plural(unknown, 'failure')} of unknown age: details withheld. `compas run --disclose` shows them."
        )
    if subject.flaky:
        varies = any(finding.kind == Kind.CHANGED for finding in subject.flaky)
        hint = " The harness's result varies for the same input." if varies else ""
        found.append(f"{plural(len(subject.flaky), 'flaky failure')} did not repeat in fresh processes.{hint}")
    if (fixed := subject.counts.get("fixed")) and not subject.flaky:
        found.append(f"{plural(fixed, 'input')} crashed or hung on the base, but not on the head.")
    if (refused := subject.counts.get("refused", 0)) > 0.1 * subject.inputs:
        found.append(
            f"{plural(refused, 'valid input')} were refused before and after: the spec may not fit the parser."
        )
    if subject.plan.fit is not None and subject.plan.fit < 90:
        found.append(f"The map knows {subject.plan.fit}% of the changed files' statements; it is due for a refresh.")
    return found
