"""A comparison as lines for a terminal."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from compas_ci.comparison.model import Comparison, Disagreement, FeatureAgreement, Standing
from compas_ci.report.terminal import Line
from compas_ci.report.text import one_line, plural

_VERBS = {"ok": "returns", "rejected": "refuses:", "crash": "crashes:", "hang": "hangs:"}


def _feature_line(feature: FeatureAgreement, width: int) -> Line:
    worst = min((value.verdict for value in feature.values), key=list(Standing).index)
    cells = (
        f"{value.name} {value.equal}/{value.inputs}"
        + ("" if value.verdict == Standing.EQUAL else f" ({value.verdict})")
        for value in feature.values
    )
    role = {Standing.DIFFERS: "bad", Standing.EQUAL: ""}.get(worst, "warn")
    return role, f"{feature.name:<{width}}  {worst:<8}  {', '.join(cells)}"


def _disagreement_lines(found: Disagreement, out: Path) -> Iterator[Line]:
    needs = f"only with {' and '.join(found.features)}" if found.features else "not traced to any value"
    yield "bad", f"Disagreement {needs} ({plural(found.count, 'input')})"
    yield from (("", f"    | {line}") for line in found.preview.splitlines()[:12])
    if found.difference:
        yield "", f"    at {one_line(found.difference)}:"
    width = max(len(one_line(answer.implementation)) for answer in found.answers)
    for answer in found.answers:
        yield "", f"    {one_line(answer.implementation):<{width}}  {_VERBS[answer.outcome]} {one_line(answer.text)}"
    yield "dim", f"    {out / found.input} ({plural(found.size, 'byte')})"


def comparison_lines(comparison: Comparison, out: Path) -> Iterator[Line]:
    width = max(len(name) for name in ["feature", *(feature.name for feature in comparison.features)])
    yield "dim", f"{'feature':<{width}}  {'verdict':<8}  values, each with: inputs with equal results / its inputs"
    yield from (_feature_line(feature, width) for feature in comparison.features)
    for found in comparison.disagreements:
        yield "", ""
        yield from _disagreement_lines(found, out)
    yield "", ""
    yield from (("warn", one_line(note, 600)) for note in comparison.notes)
    verdicts = Counter(value.verdict for feature in comparison.features for value in feature.values)
    counts = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in Standing if verdicts[verdict])
    yield (
        "bad" if comparison.disagreements else "good",
        f"{plural(len(comparison.disagreements), 'disagreement')} in {plural(comparison.inputs, 'input')}"
        f" ({comparison.equal:,} with equal results, {comparison.refused:,} refused by all)."
        + (f" Values: {counts}." if counts else ""),
    )
