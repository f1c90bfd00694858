"""What a run has to do for one subject."""

from dataclasses import dataclass
from functools import cached_property

from compas_ci.config import Config
from compas_ci.execution.checkout import BaseTree
from compas_ci.findings.examining import Found
from compas_ci.findings.policy import Policy, known_at
from compas_ci.findings.publishing import publish
from compas_ci.model.result import Finding
from compas_ci.planning.planned import Planned
from compas_ci.progress import Progress
from compas_ci.search.options import RunOptions


@dataclass(frozen=True)
class SubjectJob:
    config: Config
    planned: Planned
    tree: BaseTree
    options: RunOptions
    deadline: float
    """On the monotonic clock."""
    show: Progress

    @cached_property
    def policy(self) -> Policy:
        change = self.tree.change
        # Who names a slice or a line wants to hear of any failure there.
        is_asked = change.base is None and (self.options.slices or self.planned.selection.counts_hits)
        known = None if is_asked else known_at(self.config, self.planned.layout.subject, change)
        return Policy(
            accept=self.config.accept,
            inherited=self.planned.base_accepts,
            fail_on=self.config.fail_on,
            has_base=change.base is not None,
            known=known,
            remembers=self.options.remember,
        )

    def publish(self, found: Found) -> Finding:
        return publish(found, self.planned.layout.subject, self.options.out)
