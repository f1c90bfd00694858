"""`compas reduce`: the smallest input that fails as a given file does."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from compas_ci.changes.change import Change, since
from compas_ci.config import Config, Subject
from compas_ci.errors import CompasError
from compas_ci.execution.building import built_head
from compas_ci.execution.checkout import BaseTree
from compas_ci.files import read_bytes, write_atomically
from compas_ci.findings.confirming import Confirmer
from compas_ci.findings.examining import Examiner, Found
from compas_ci.findings.storage import INPUT_LIMIT_MB
from compas_ci.findings.symptoms import Candidate
from compas_ci.model.result import Finding
from compas_ci.search.starting import start


@dataclass(frozen=True)
class ReducedFile:
    finding: Finding
    path: Path
    size_before: int


def _reduced(config: Config, subject: Subject, data: bytes, base: str | None) -> Found:
    head = built_head(config, subject)
    with ExitStack() as stack:
        tree = BaseTree(since(config.root, base) if base else Change([]), stack)
        started = start(config, head, subject, tree, stack, traced={})
        if base and not started.sides.base:
            raise CompasError(started.notes[-1])
        confirmer = Confirmer(started.warm(), started.sides, started.supply)
        parsed = started.supply.derivation(None, data)
        mask = parsed.mask if parsed else 0
        symptom = confirmer.symptom(data, mask)
        if symptom is None:
            hint = "and the base does the same" if base else "so give --base to compare it with"
            raise CompasError(f"{subject.name}: the file neither crashes nor hangs the harness, {hint}.")
        candidate = Candidate(0, symptom, None, data, mask, mutated=parsed is None)
        found = Examiner(confirmer, disclose=True).examine([candidate], count=1)
    if not isinstance(found, Found):
        raise CompasError(f"{subject.name}: the file fails only at times, so it cannot be reduced.")
    return found


def reduce_file(config: Config, name: str | None, file: Path, base: str | None, out: Path | None) -> ReducedFile:
    """With a base, any difference from it is a failure."""
    data = read_bytes(file, "input", INPUT_LIMIT_MB)
    found = _reduced(config, config.only([name] if name else []), data, base)
    out = out or file.with_name(f"{file.name}.reduced")
    write_atomically(out, found.data)
    return ReducedFile(replace(found.finding, fails=True), out, len(data))
