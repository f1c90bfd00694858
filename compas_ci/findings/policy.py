"""Which findings count: what `accept`, `fail-on` and the known failures make of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from compas_ci.changes.change import Change
from compas_ci.config import Config, Subject
from compas_ci.execution.layout import relative
from compas_ci.findings.examining import Found
from compas_ci.findings.known import Known, known_path, parse_known, read_known
from compas_ci.model.enums import Kind, Origin
from compas_ci.model.result import Finding


@dataclass(frozen=True)
class Policy:
    accept: Collection[str] = ()
    inherited: Collection[str] = ()
    """The base's `accept`. Those may have been written for an earlier change."""
    fail_on: Collection[str] = ()
    has_base: bool = False
    known: Known | None = None
    """With a base, the base's."""
    remembers: bool = False
    """The run stores its failures as known. If none were stored before, whatever it finds is old."""

    def counts(self, finding: Finding) -> bool:
        """Without a base, each failure counts unless it is known."""
        is_stricter = finding.kind == Kind.REJECTED and finding.origin != Origin.VALID
        is_news = finding.new if finding.new is not None else not self.has_base
        is_refusal = finding.is_breach and finding.origin == Origin.VALID and Kind.REJECTED in self.fail_on
        return (finding.kind in self.fail_on or is_refusal) and not is_stricter and is_news

    def may_waive(self, found: Found) -> bool:
        return any(name in self.accept for name in (*found.ids, *found.broad_ids))

    def _aged(self, finding: Finding) -> Finding:
        is_known = finding.id in self.known.ids if self.known else self.remembers
        return replace(finding, new=False) if is_known and not self.has_base else finding

    def judge(self, found: Sequence[Found], on_base: Collection[str] = ()) -> tuple[list[Found], list[str]]:
        """The findings with their standing, and notes on it. `on_base` has ids of what the base is known to have."""
        spent = {name for name in self.inherited if name in on_base}
        taken = {name for one in found for name in one.ids}
        notes: list[str] = []
        judged = []
        for one in found:
            finding = self._aged(one.finding)
            if own := [name for name in one.ids if name in self.accept]:
                finding = replace(finding, id=own[0], waived=True)
                if finding.new and own[0] in self.inherited and one.blame and not one.blame.names_change:
                    notes.append(_MAY_BE_OLDER.format(own[0]))
            elif broad := min(one.broad_ids.intersection(self.accept), default=None):
                # Of a change's findings, it was written for one at most. Of old failures, for any but a new one.
                is_other = broad in taken or broad in spent if finding.new else self._is_news(finding)
                notes.append((_IS_FOR_ANOTHER if is_other else _IS_BROAD).format(broad, finding.id))
                finding = replace(finding, waived=not is_other)
                taken.add(broad)
            judged.append(replace(one, finding=replace(finding, fails=self.counts(finding) and not finding.waived)))
        return judged, notes

    def _is_news(self, finding: Finding) -> bool:
        return finding.new is None and self.known is not None and not self.has_base


_IS_BROAD = (
    "`{0}` in `accept` was taken for `{1}`, but can stand for other bugs too, and so hide them."
    " If this one is meant, list `{1}` in its place. If not, remove it."
)
_IS_FOR_ANOTHER = "`{0}` in `accept` stands for another bug, and does not accept `{1}`."
_MAY_BE_OLDER = (
    "The base already accepts `{0}`, which does not tell one change from another."
    " If it was listed for an earlier change, it hides a new bug here: remove it."
)


def known_at(config: Config, subject: Subject, change: Change) -> Known | None:
    """The base's where there is one, so that a change cannot excuse itself."""
    path = known_path(config, subject)
    if change.base is None:
        return read_known(path)
    name = relative(path, config.root)
    data = change.at_base(name)
    return None if data is None else parse_known(data, f"the base's {name}")
