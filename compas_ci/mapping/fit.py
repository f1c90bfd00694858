"""How much of today's code a map still knows."""

from collections import Counter
from dataclasses import dataclass

from compas_ci.errors import CompasError
from compas_ci.execution.conditions import changed_setup, missing_packages
from compas_ci.execution.layout import Layout
from compas_ci.featuremap.anchor import Anchors
from compas_ci.featuremap.model import FeatureMap
from compas_ci.spec.locate import spec_digest


@dataclass(frozen=True)
class Fit:
    known: int
    total: int
    stale: tuple[str, ...]
    """The functions with statements that the map lacks, the worst first."""
    same_spec: bool
    changed: tuple[str, ...] = ()
    """Which of `harness`, `options` and `rejects` are not the map's."""
    missing: tuple[str, ...] = ()
    """The packages that the map was built with, and that cannot be imported now."""

    @property
    def percent(self) -> int:
        return 100 * self.known // self.total if self.total else 100


def fit_of(found: FeatureMap, layout: Layout) -> Fit:
    subject = layout.subject
    anchors = Anchors(found)
    unknown: Counter[str] = Counter()
    total = 0
    for key in layout.files:
        source = layout.source(key)
        if not source:
            if key in found.files:
                raise CompasError(f"{key} does not parse as Python.")
            continue
        for name, statements in source.functions.items():
            unknown[f"{key}::{name}"] = len(statements) - len(anchors.function(key, source, name)[0])
            total += len(statements)
    if not total:
        raise CompasError(f"{subject.place}: `sources` has no Python function, so there is nothing for a map to fit.")
    stale = tuple(name for name, count in unknown.most_common() if count)
    return Fit(
        total - unknown.total(),
        total,
        stale,
        same_spec=found.spec == spec_digest(subject.spec, layout.root),
        changed=changed_setup(found.setup, layout),
        missing=missing_packages(layout, found.imports or ()),
    )
