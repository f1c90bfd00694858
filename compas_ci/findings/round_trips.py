"""What came of writing an input again, on the two sides."""

import json
from typing import Any

from compas_ci.errors import CompasError
from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import OK, REJECTED, Failure, Outcome, Written, failure_of
from compas_ci.execution.worker.wire import Part
from compas_ci.findings.symptoms import Symptom
from compas_ci.model.enums import Kind
from compas_ci.model.result import Finding

OTHER_BYTES = Symptom(Kind.CHANGED, True, ("written",))


def refusal_of(written: Written, layout: Layout) -> Failure:
    """The writer's, or that of the reader which got its output."""
    return failure_of(Outcome(REJECTED, b"", written.error, None, None), layout)


def _holds(outer: Part, inner: Part) -> bool:
    return inner[: len(outer)] == outer


def newly_lost(head: Written, base: Written) -> list[Part]:
    """The parts of the result that come back the same on the base only."""
    return [part for part in head.lost if not any(_holds(old, part) for old in base.lost)]


def part_text(part: Part) -> str:
    return json.dumps(part) if part else ""


def lost_part(finding: Finding) -> Part:
    try:
        return tuple(key for key in json.loads(finding.part or "[]") if isinstance(key, str | int))
    except (ValueError, TypeError):
        raise CompasError(f"The finding {finding.id} is damaged: `part` must be a JSON list.") from None


def only_part(tree: Any, part: Part) -> Any:
    """A canonical result without its other parts."""
    if part and isinstance(tree, list):
        return [only_part(item, part[1:]) if at == part[0] else None for at, item in enumerate(tree)]
    if part and isinstance(tree, tuple) and tree[0] == "dict":
        return "dict", tuple((key, only_part(item, part[1:])) for key, item in tree[1] if key == part[0])
    return tree


def is_still_broken(finding: Finding, written: Written | None) -> bool:
    if not written or written.status != OK:
        return True
    if not finding.difference:  # It was a refusal.
        return False
    part = lost_part(finding)
    return any(_holds(lost, part) or _holds(part, lost) for lost in written.lost)
