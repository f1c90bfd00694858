"""What planning hands to a run: each subject's selection, with what the change must not decide about itself."""

from dataclasses import dataclass

from compas_ci.changes.change import Change
from compas_ci.config import Config, Subject
from compas_ci.execution.layout import Layout
from compas_ci.model.codec import dump
from compas_ci.model.result import FORMAT, Result, SubjectResult
from compas_ci.planning.selection import Selection


@dataclass(frozen=True)
class Planned:
    layout: Layout
    selection: Selection
    old: Subject | None = None
    """The subject as the base's config has it."""
    notes: tuple[str, ...] = ()
    base_accepts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Planning:
    config: Config
    """The head's, but for what a change must not decide about itself."""
    change: Change
    subjects: list[Planned]
    notes: tuple[str, ...] = ()

    def as_result(self) -> Result:
        repository = self.change.repository
        return Result(
            tuple(SubjectResult(p.layout.subject.name, p.selection.plan, notes=p.notes) for p in self.subjects),
            seed=self.config.seed,
            base=self.change.base,
            head=repository.head if repository else None,
            fail_on=self.config.fail_on,
            notes=self.notes,
            mention_owners=self.config.mention_owners,
        )

    def as_json(self) -> dict[str, object]:
        """What `select` prints: a result without what only a run can tell."""
        result = self.as_result()
        subjects = [{"name": s.name, "plan": dump(s.plan), "notes": list(s.notes)} for s in result.subjects]
        return {
            "format": FORMAT,
            "base": result.base,
            "head": result.head,
            "notes": [*self.notes],
            "subjects": subjects,
        }
