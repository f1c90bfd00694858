"""Differential testing: the same slices through several implementations.

All else varies within a slice, so one disagreement shows among the inputs of nearly every value.
A value is therefore only blamed if a reduced disagreement needs it.
"""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from compas_ci.config import FILE_NAME, Config, Scalar, Subject, find_config, load_config
from compas_ci.errors import CompasError
from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import CRASH, HANG, OK, REJECTED, Outcome, failure_of
from compas_ci.features.extract import extract
from compas_ci.files import write_atomically
from compas_ci.findings.difference import first_difference, show
from compas_ci.findings.needs import needed_values
from compas_ci.findings.reduction import Budgeted, Reducer, reduce_bytes
from compas_ci.findings.triage import REPEATS, finding_id, preview, summary
from compas_ci.generation.generator import Generator
from compas_ci.jobs.bench import Supply
from compas_ci.jobs.blame import Trial, borne_out
from compas_ci.jobs.options import Progress
from compas_ci.jobs.panel import Panel, Split, implementation, split_of
from compas_ci.jobs.specs import subject_model
from compas_ci.model.derivation import whole_bytes
from compas_ci.model.slices import MUTATION, Recipe, Slice
from compas_ci.spec.load import load

MOST_REDUCED = 24
MOST_HANGS = 40
_PER_VALUE, _LEAST_INPUTS, _BATCH = 10, 500, 50
_CALLS, _CALLS_FOR_HANGS = 500, 60


@dataclass(frozen=True)
class Answer:
    implementation: str
    outcome: str
    """`ok`, `rejected`, `crash` or `hang`."""
    text: str
    """What it returned, at the place of the difference if there is one; or its complaint."""


@dataclass(frozen=True)
class Disagreement:
    id: str
    features: tuple[str, ...]
    """The values without which the implementations did not disagree in this way."""
    count: int
    answers: tuple[Answer, ...]
    difference: str
    input: str
    """A path below the output folder."""
    size: int
    preview: str
    options: dict[str, Scalar]


@dataclass(frozen=True)
class Agreement:
    name: str
    verdict: str
    """`equal`, `differs`, `refused`, `unclear` or `untested`."""
    inputs: int
    equal: int
    """Inputs for which all returned the same."""
    refused: int
    """Inputs that all refused."""


@dataclass(frozen=True)
class FeatureAgreement:
    name: str
    values: tuple[Agreement, ...]


@dataclass(frozen=True)
class Comparison:
    spec: str
    implementations: tuple[str, ...]
    seed: int
    inputs: int
    equal: int
    refused: int
    features: tuple[FeatureAgreement, ...]
    disagreements: tuple[Disagreement, ...]
    notes: tuple[str, ...]


@dataclass(eq=False)
class _Reduced:
    split: Split
    needs: int
    data: bytes
    options: dict[str, Scalar]
    outcomes: tuple[Outcome, ...]
    count: int = 0

    def accounts_for(self, split: Split, mask: int) -> bool:
        """A parser that loses its way gives up at many places, so needed values count for more than the cause."""
        if not self.needs:
            return split == self.split
        return split.stances == self.split.stances and mask & self.needs == self.needs

    def covers(self, other: "_Reduced") -> bool:
        return self.accounts_for(other.split, other.needs) or (self.data, self.options) == (other.data, other.options)


class _Comparer:
    def __init__(self, supply: Supply, panel: Panel, out: Path, progress: Progress) -> None:
        self.supply, self.panel, self.out, self.progress = supply, panel, out, progress
        self.generator, self.model = supply.generator, supply.generator.model
        self.layouts: list[Layout] = [worker.layout for worker in panel.workers]
        self.notes: list[str] = []

    def trials(self, slices: Sequence[Slice], count: int, seed: int, mutated: bool) -> list[Trial]:
        done: list[Trial] = []
        hangs = 0
        for start in range(0, count, _BATCH):
            turns = (divmod(number, len(slices)) for number in range(start, min(start + _BATCH, count)))
            made = self.supply.make(Recipe(seed, slices[at], turn, (MUTATION,) * mutated) for turn, at in turns)
            for one, outcomes in zip(made, self.panel.ask([self.supply.case(one) for one in made]), strict=True):
                done.append(Trial(one.recipe, one.mask, len(one.data), split_of(outcomes)))
                hangs += any(outcome.status == HANG for outcome in outcomes)
            self.progress("Comparing", min(start + _BATCH, count), count)
            if hangs >= MOST_HANGS:
                self.notes.append(f"{hangs} hangs ended the comparison early.")
                break
        self.notes += list(self.supply.empty.values())[:3]
        if not done:
            raise CompasError(f"No input could be made. {' '.join(self.notes)}")
        return done

    def _confirm(self, data: bytes, mask: int, split: Split) -> tuple[Outcome, ...] | None:
        outcomes = self.panel.confirm((data, self.supply.options(mask), False), REPEATS)
        return outcomes if outcomes and split_of(outcomes) == split else None

    def _examine(self, trial: Trial, pool: Sequence[Trial], known: Sequence[_Reduced]) -> _Reduced | None:
        """None if the input does not split the implementations in the same way every time."""
        made, split, valid = self.generator.make(trial.recipe), trial.split, not trial.recipe.mutated
        if not (first := self._confirm(made.data, made.mask, split)):
            return None

        def splits(data: bytes, mask: int) -> bool:
            if valid and any(other.accounts_for(split, mask) for other in known):
                return False  # It would slip into a disagreement that is known already.
            return split_of(self.panel.ask([(data, self.supply.options(mask), False)])[0]) == split

        options = self.model.mask(f"{n}={side}" for n, sides in self.supply.subject.options.items() for side in sides)
        calls = _CALLS_FOR_HANGS if any(status == HANG for status, _ in split.stances) else _CALLS
        fails = Budgeted(splits, options, calls, math.inf)
        reducer = Reducer(self.generator, fails, valid)
        tree = reducer.reduce(made.tree)
        data = whole_bytes(tree.data)
        if not valid:
            data = reduce_bytes(data, lambda shorter: fails(shorter, tree.mask))
        fails.limit = fails.calls + calls
        # No fresh inputs as rivals: they would often disagree for another reason, and clear a needed value.
        values = needed_values(self.generator, reducer, tree, fails, valid=False)
        needs = self.model.mask(borne_out(self.generator, values, tree.mask, split, pool))
        if outcomes := self._confirm(data, tree.mask, split):
            return _Reduced(split, needs, data, self.supply.options(tree.mask), outcomes)
        return _Reduced(split, needs, made.data, self.supply.options(made.mask), first)

    def _publish(self, found: _Reduced) -> Disagreement:
        returned = [outcome for outcome in found.outcomes if outcome.status == OK]
        where, texts = "", {outcome.digest: show(outcome.tree) for outcome in returned}
        if len(texts) == 2:  # No one place need tell three results apart.
            first, other = returned[0], next(one for one in returned if one.digest != returned[0].digest)
            where, texts[first.digest], texts[other.digest] = first_difference(first.tree, other.tree)
        answers = tuple(
            Answer(layout.subject.name, one.status, texts[one.digest] if one.status == OK else _complaint(one, layout))
            for layout, one in zip(self.layouts, found.outcomes, strict=True)
        )
        features, data = tuple(self.model.labels(found.needs)), found.data
        names = " ".join(answer.implementation for answer in answers)
        name = finding_id(names, repr(found.split.stances), features or [data.hex(), repr(found.options)])
        write_atomically(self.out / (path := f"disagreements/{name}"), data)
        count = max(found.count, 1)  # It may have come up only while another was reduced.
        return Disagreement(name, features, count, answers, where, path, len(data), preview(data), found.options)

    def disagreements(self, trials: Sequence[Trial]) -> tuple[list[Disagreement], list[Trial]]:
        """The disagreements, and the split inputs that no value accounts for."""
        waiting = sorted((trial for trial in trials if not trial.split.is_unanimous), key=lambda trial: trial.size)
        total, found, flaky = len(waiting), list[_Reduced](), 0
        tries, unanimous = Counter[Split](), [trial for trial in trials if trial.split.is_unanimous]
        while waiting and tries.total() < MOST_REDUCED:
            self.progress("Reducing", total - len(waiting), total)
            # Each kind of split gets its turn before any has a second.
            trial = min(waiting, key=lambda trial: tries[trial.split])
            tries[trial.split] += 1
            others = [one for one in waiting if one is not trial]
            if (new := self._examine(trial, [*unanimous, *others], found)) is None:
                flaky, waiting = flaky + 1, others
                continue
            for old in [old for old in found if new.covers(old)]:
                found.remove(old)
                new.needs, new.count = new.needs & old.needs, new.count + old.count
            # A valid input that slipped into another disagreement stays, to be reduced again.
            rest = [o for o in (others if trial.recipe.mutated else waiting) if not new.accounts_for(o.split, o.mask)]
            new.count += len(waiting) - len(rest)
            found, waiting = [*found, new], rest
        if flaky:
            self.notes.append(
                f"Inputs whose outcome did not repeat in fresh processes: {flaky:,}. A result may vary by itself."
            )
        if waiting:
            self.notes.append(
                f"Inputs with a disagreement left after the limit of {MOST_REDUCED} reductions: {len(waiting):,}."
                " `--slice` can leave out known ones, as in `feature!=value`."
            )
        traced = [one for one in found if one.needs]
        split = (trial for trial in trials if not trial.split.is_unanimous)
        left = [trial for trial in split if not any(one.accounts_for(trial.split, trial.mask) for one in traced)]
        return sorted(map(self._publish, found), key=lambda one: (-one.count, one.features)), left


def _complaint(outcome: Outcome, layout: Layout) -> str:
    text = summary(failure_of(outcome, layout))
    return text.removeprefix("Refused: ") if layout.subject.command else text


def _unanimous(trials: Sequence[Trial], *statuses: str) -> list[int]:
    return [one.mask for one in trials if one.split.is_unanimous and one.split.stances[0][0] in statuses]


def _table(
    generator: Generator, trials: Sequence[Trial], found: Sequence[Disagreement], left: Sequence[Trial]
) -> tuple[FeatureAgreement, ...]:
    blamed = {value for disagreement in found for value in disagreement.features}
    groups = [one.mask for one in trials], _unanimous(trials, OK), _unanimous(trials, REJECTED), [o.mask for o in left]

    def agreement(value: str) -> Agreement:
        bit = generator.model.bit[value]
        inputs, equal, refused, unexplained = (sum(1 for mask in masks if mask & bit) for masks in groups)
        if value in blamed or not inputs:
            verdict = "differs" if value in blamed else "untested"
        else:
            verdict = "refused" if refused == inputs else "equal" if equal and not unexplained else "unclear"
        return Agreement(value.partition("=")[2], verdict, inputs, equal, refused)

    features = generator.model.features.values()
    return tuple(FeatureAgreement(feature.name, tuple(map(agreement, feature.values))) for feature in features)


def compare(
    spec: str,
    implementations: Sequence[str],
    out: Path,
    *,
    config_path: Path | None = None,
    slices: Sequence[Slice] = (),
    inputs: int | None = None,
    seed: int = 0,
    mutated: bool = False,
    progress: Progress = lambda _task, _done, _total: None,
) -> Comparison:
    """`spec` is `builtin:NAME`, a file or a subject. Without `slices`, each value is one."""
    if len(set(implementations)) < max(len(implementations), 2):
        raise CompasError("A comparison needs two or more implementations, each given once.")
    config_path = config_path or find_config(Path.cwd())
    config = load_config(config_path) if config_path else Config(Path.cwd() / FILE_NAME, {})
    subject = config.subjects.get(spec) or Subject("", spec)
    layouts = [implementation(config, text, subject) for text in implementations]
    with ExitStack() as stack:
        panel = Panel(layouts, stack)
        generator = Generator(subject_model(config, subject) if subject.name else extract(load(spec)))
        supply = Supply(subject, generator)
        for chosen in slices:
            generator.tools(chosen)
        panel.check(supply)
        each = (Slice((value,)) for value in generator.model.values)
        count = inputs or max(_PER_VALUE * len(generator.model.values), _LEAST_INPUTS)
        comparer = _Comparer(supply, panel, out, progress)
        trials = comparer.trials(slices or list(filter(supply.possible, each)) or [Slice()], count, seed, mutated)
        found, left = comparer.disagreements(trials)
    equal, refused, notes = len(_unanimous(trials, OK)), len(_unanimous(trials, REJECTED)), comparer.notes
    if failed := len(_unanimous(trials, CRASH, HANG)):
        notes.append(f"Inputs on which all implementations crashed, or all hung: {failed:,}.")
    if not equal and not found and refused < len(trials):
        raise CompasError(f"No input gave results that could be compared. {' '.join(notes)}".strip())
    if not equal and any(disagreement.difference for disagreement in found):
        notes.append("No input gave equal results. Do the implementations return them in the same form?")
    table = _table(generator, trials, found, left)
    return Comparison(
        spec, tuple(implementations), seed, len(trials), equal, refused, table, tuple(found), tuple(notes)
    )
