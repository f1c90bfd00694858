"""What came of writing an input again, on the two sides."""

from typing import Any

from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import OK, REJECTED, Failure, Outcome, Written, failure_of
from compas_ci.execution.worker.wire import WHOLE
from compas_ci.findings.symptoms import Symptom
from compas_ci.model.enums import Kind
from compas_ci.model.result import Finding

OTHER_BYTES = Symptom(Kind.CHANGED, True, ("written",))


def refusal_of(written: Written, layout: Layout) -> Failure:
    """The writer's, or that of the reader which got its output."""
    return failure_of(Outcome(REJECTED, b"", written.error, None, None), layout)


def newly_lost(head: Written, base: Written) -> list[str]:
    """The parts of the result that come back the same on the base only."""
    if WHOLE in base.lost:
        return []
    return [part for part in head.lost if part not in base.lost]


def only_part(tree: Any, part: str) -> Any:
    """A canonical dictionary without its other entries."""
    if part == WHOLE or not isinstance(tree, tuple) or tree[0] != "dict":
        return tree
    return "dict", tuple(entry for entry in tree[1] if entry[0] == part)


def is_still_broken(finding: Finding, written: Written | None) -> bool:
    if not written or written.status != OK:
        return True
    if not finding.difference:  # It was a refusal.
        return False
    return not {WHOLE, finding.part}.isdisjoint(written.lost) if finding.part else bool(written.lost)
