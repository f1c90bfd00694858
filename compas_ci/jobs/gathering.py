"""Which inputs a map is built from.

1. *Survey*: fresh inputs of every value's slice, valid and mutated. Shards can share this stage.
2. *Confirm*: more fresh inputs for each route that rests on few, since some are chance.
3. *Explore*: inputs that reached rare points are varied and mutated, to get to the code behind.
4. *Sharpen*: a value may be needed and not be enough, as when a parser skips the place where it was
   put. The likeliest narrower slice is tried, and what its inputs show gives the next guess.

Nothing depends on time or on the number of workers, so building twice gives the same bytes.
"""

from itertools import cycle, islice

from compas_ci.featuremap.attribution import Attribution
from compas_ci.featuremap.evidence import Evidence
from compas_ci.jobs.bench import Supply
from compas_ci.jobs.observe import Observer
from compas_ci.jobs.options import Progress
from compas_ci.model.result import Terms
from compas_ci.model.slices import MUTATION, Edit, Recipe, Slice, Step

MAP_SEED = 9_000_000
"""Apart from the seeds that people type, so that runs get other inputs than the map had."""
_EXPLORE_ROUNDS = 6
_SHARPEN_ROUNDS = 4
_TRIES = 5
"""Inputs of a narrower slice in one round."""


def default_inputs(values: int) -> int:
    return min(6000, 1200 + 50 * values)


def survey(supply: Supply, inputs: int) -> list[Recipe]:
    """The recipes of the first stage: six tenths of the inputs."""
    slices = [Slice((value,)) for value in supply.generator.model.values]
    slices = [chosen for chosen in slices if supply.possible(chosen)]
    each = max(8, int(0.36 * inputs / max(len(slices), 1)))
    recipes = [Recipe(MAP_SEED, Slice(), index) for index in range(max(50, inputs // (25 if slices else 3)))]
    recipes += [Recipe(MAP_SEED, chosen, index) for chosen in slices for index in range(each)]
    recipes += [Recipe(MAP_SEED, Slice(), 0, (), name) for name in supply.generator.samples]
    return [edit for r in recipes for edit in ([r, r.then(MUTATION)] if r.index % 2 == 0 else [r])]


def _confirmations(attribution: Attribution, supply: Supply, count: int) -> list[Recipe]:
    evidence, weak = attribution.evidence, dict[Slice, int]()
    for every_hit in set(evidence.hits.values()):
        hits = every_hit & evidence.fresh
        if 0 < hits.bit_count() < 16:
            guess = attribution.shared(hits, evidence.fresh, chance=0.3)[0]
            weak[Slice(guess)] = min(weak.get(Slice(guess), 16), hits.bit_count())
    slices = [chosen for chosen in sorted(weak, key=lambda s: (weak[s], s)) if supply.possible(chosen)][: count // 6]
    each = min(16, count // max(len(slices), 1))
    return [Recipe(MAP_SEED + 1, chosen, index) for chosen in slices for index in range(each)]


def explorations(evidence: Evidence, round_number: int, count: int) -> list[Recipe]:
    """Edits of the inputs that reached the rarest points."""
    rarest = sorted(set(evidence.hits.values()), key=lambda hits: (hits.bit_count(), -hits))[: count // 3]
    parents = dict.fromkeys(evidence.witnesses(hits, 1)[0] for hits in rarest)
    turns = islice(cycle(parent for parent in parents if len(parent.steps) < 6), count)
    step = round_number * count
    return [
        parent.then(Step(Edit.MUTATE if parent.mutated or n % 3 else Edit.VARY, step + n))
        for n, parent in enumerate(turns, 1)
    ]


def _sharpenings(attribution: Attribution, supply: Supply, round_number: int, count: int) -> list[Recipe]:
    """For the likeliest point behind each set of needed values, until a slice is seen to hit it every time."""
    evidence, leads, untried = attribution.evidence, dict[Terms, int](), dict[Terms, tuple[int, int]]()
    for hits in sorted({hits & evidence.fresh for hits in evidence.hits.values()}, key=lambda h: (h.bit_count(), h)):
        if hits and (needs := attribution.shared(hits, evidence.fresh)[0]):
            leads[needs] = hits
    by_slice = evidence.by_slice()
    for needs, hits in leads.items():
        drawn = by_slice.get(terms := attribution.sharpest(hits, needs), 0) & evidence.fresh
        is_doubtful = drawn & hits and drawn & ~hits
        if drawn.bit_count() < (3 * _TRIES if is_doubtful else _TRIES):
            untried[terms] = (len(needs), drawn.bit_count())
    slices = filter(supply.possible, map(Slice, sorted(untried, key=lambda terms: (untried[terms], terms))))
    seed = MAP_SEED + 2 + round_number
    return [Recipe(seed, chosen, index) for chosen in islice(slices, count // _TRIES) for index in range(_TRIES)]


def gather(observer: Observer, inputs: int, show: Progress, surveyed: Evidence | None = None) -> Evidence:
    supply, done = observer.supply, len(surveyed.recipes) if surveyed else 0

    def advance(count: int) -> None:
        nonlocal done
        show(f"Mapping {supply.subject.name}", min(done := done + count, inputs), inputs)

    evidence = surveyed or observer.observe(survey(supply, inputs), advance)
    attribution = Attribution(evidence, supply.generator.model.bit)
    evidence.extend(observer.observe(_confirmations(attribution, supply, inputs // 8), advance))
    for round_number in range(_EXPLORE_ROUNDS):
        count = int(0.27 * inputs / _EXPLORE_ROUNDS)
        evidence.extend(observer.observe(explorations(evidence, round_number, count), advance))
    for round_number in range(_SHARPEN_ROUNDS):
        attribution = Attribution(evidence, supply.generator.model.bit)
        evidence.extend(observer.observe(_sharpenings(attribution, supply, round_number, inputs // 20), advance))
    return evidence
