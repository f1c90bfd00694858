"""One comparison: ask the implementations, reduce what they disagree on, and sum up by feature."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from compas_ci.comparison.disagreements import MOST_REDUCED, Disagreements, Reduced, reduce_splits
from compas_ci.comparison.model import Agreement, Answer, Comparison, Disagreement, FeatureAgreement, Standing
from compas_ci.comparison.panel import Panel
from compas_ci.comparison.splits import Judged, split_of
from compas_ci.errors import CompasError
from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import CRASH, HANG, OK, REJECTED, Outcome, failure_of
from compas_ci.features.model import Values
from compas_ci.files import write_atomically
from compas_ci.findings.describing import summary
from compas_ci.findings.difference import first_difference
from compas_ci.findings.difference import show as show_result
from compas_ci.findings.identity import finding_id
from compas_ci.findings.previews import preview
from compas_ci.inputs.supply import Supply
from compas_ci.model.slices import Recipe, Slice
from compas_ci.progress import Progress

_INPUTS_FOR_A_VALUE, _LEAST_INPUTS = 10, 500
"""Enough for a value's row to mean something, and for the rates by which causes are checked."""
_BATCH = 50
_MOST_HANGS = 40
"""Ten seconds' worth of brief limits."""
_MOST_EMPTY = 3
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class CompareOptions:
    out: Path
    slices: Sequence[Slice] = ()
    """Without any, each value is one."""
    inputs: int | None = None
    seed: int = 0
    mutated: bool = False


def _judge(panel: Panel, supply: Supply, options: CompareOptions, show: Progress) -> tuple[list[Judged], list[str]]:
    """Takes turns among the slices. Also returns notes."""
    slices = options.slices or supply.value_slices() or [Slice()]
    count = options.inputs or max(_INPUTS_FOR_A_VALUE * len(supply.model.values), _LEAST_INPUTS)
    _log.info("asking %d implementations about %d inputs of %d slices", len(panel.layouts), count, len(slices))
    judged: list[Judged] = []
    notes = []
    hangs = 0
    for start in range(0, count, _BATCH):
        end = min(start + _BATCH, count)
        turns = (divmod(number, len(slices)) for number in range(start, end))
        made = supply.make(Recipe.fresh(options.seed, slices[at], turn, options.mutated) for turn, at in turns)
        for one, row in zip(made, panel.ask(supply.cases(made)), strict=True):
            judged.append(Judged(one.recipe, one.mask, len(one.data), split_of(row)))
            hangs += HANG in judged[-1].split.statuses
        show("Comparing", end, count)
        if hangs >= _MOST_HANGS:
            notes.append(f"{hangs} hangs ended the comparison early.")
            break
    notes += list(supply.empty.values())[:_MOST_EMPTY]
    if not judged:
        raise CompasError(f"No input could be made. {' '.join(notes)}")
    return judged, notes


def _complaint(outcome: Outcome, layout: Layout) -> str:
    text = summary(failure_of(outcome, layout))
    return text.removeprefix("Refused: ") if layout.subject.command else text


def _published(found: Reduced, layouts: Sequence[Layout], model: Values, out: Path) -> Disagreement:
    results = {outcome.digest: outcome.tree for outcome in found.outcomes if outcome.status == OK}
    texts = {digest: show_result(tree) for digest, tree in results.items()}
    where = ""
    if len(results) == 2:  # No one place need tell three results apart.
        first, second = results
        where, texts[first], texts[second] = first_difference(results[first], results[second])
    answers = tuple(
        Answer(layout.subject.name, one.status, texts[one.digest] if one.status == OK else _complaint(one, layout))
        for layout, one in zip(layouts, found.outcomes, strict=True)
    )
    features = tuple(model.labels(found.needs))
    names = " ".join(answer.implementation for answer in answers)
    name = finding_id(names, repr(found.split.stances), features or [found.data.hex(), repr(found.options)])
    path = f"disagreements/{name}"
    write_atomically(out / path, found.data)
    return Disagreement(
        id=name,
        features=features,
        count=max(found.count, 1),  # It may have come up only while another was reduced.
        answers=answers,
        difference=where,
        input=path,
        size=len(found.data),
        preview=preview(found.data),
        options=found.options,
    )


def _unanimous(judged: Sequence[Judged], *statuses: str) -> list[Judged]:
    return [one for one in judged if one.split.is_unanimous and one.split.statuses <= set(statuses)]


def _table(model: Values, judged: Sequence[Judged], found: Sequence[Reduced]) -> tuple[FeatureAgreement, ...]:
    traced = [one for one in found if one.needs]
    blamed = {value for one in traced for value in model.labels(one.needs)}
    split = (one for one in judged if not one.split.is_unanimous)
    unexplained = [one for one in split if not any(cause.accounts_for(one.split, one.mask) for cause in traced)]
    groups = judged, _unanimous(judged, OK), _unanimous(judged, REJECTED), unexplained

    def agreement(value: str) -> Agreement:
        bit = model.bit[value]
        inputs, equal, refused, unclear = (sum(1 for one in group if one.mask & bit) for group in groups)
        if value in blamed:
            standing = Standing.DIFFERS
        elif not inputs:
            standing = Standing.UNTESTED
        elif refused == inputs:
            standing = Standing.REFUSED
        else:
            standing = Standing.EQUAL if equal and not unclear else Standing.UNCLEAR
        return Agreement(value.partition("=")[2], standing, inputs, equal, refused)

    return tuple(FeatureAgreement(one.name, tuple(map(agreement, one.values))) for one in model.features.values())


def _notes(reduced: Disagreements, failed: int) -> list[str]:
    notes = []
    if reduced.flaky:
        notes.append(
            f"Inputs whose outcome did not repeat in fresh processes: {reduced.flaky:,}. A result may vary by itself."
        )
    if reduced.left:
        notes.append(
            f"Inputs with a disagreement left after the limit of {MOST_REDUCED} reductions: {reduced.left:,}."
            " `--slice` can leave out known ones, as in `feature!=value`."
        )
    if failed:
        notes.append(f"Inputs on which all implementations crashed, or all hung: {failed:,}.")
    return notes


def compare_on(spec: str, panel: Panel, supply: Supply, options: CompareOptions, show: Progress) -> Comparison:
    """`spec` is the spec's name. Also writes each disagreement's input."""
    judged, notes = _judge(panel, supply, options, show)
    reduced = reduce_splits(panel, supply, judged, show)
    found = [_published(one, panel.layouts, supply.model, options.out) for one in reduced.found]
    equal = len(_unanimous(judged, OK))
    refused = len(_unanimous(judged, REJECTED))
    notes += _notes(reduced, failed=len(_unanimous(judged, CRASH, HANG)))
    if not equal and not found and refused < len(judged):
        raise CompasError(f"No input gave results that could be compared. {' '.join(notes)}".strip())
    if not equal and any(disagreement.difference for disagreement in found):
        notes.append("No input gave equal results. Do the implementations return them in the same form?")
    return Comparison(
        spec=spec,
        implementations=tuple(layout.subject.name for layout in panel.layouts),
        seed=options.seed,
        inputs=len(judged),
        equal=equal,
        refused=refused,
        features=_table(supply.model, judged, reduced.found),
        disagreements=tuple(sorted(found, key=lambda one: (-one.count, one.features))),
        notes=tuple(notes),
    )
