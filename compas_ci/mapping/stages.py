"""Which inputs a map is built from.

1. *Survey*: fresh inputs of every value's slice, valid and mutated. Shards can share this stage.
2. *Confirm*: more fresh inputs for each route that rests on few, since some are chance.
3. *Explore*: inputs that reached rare points are varied and mutated, to get to the code behind.
4. *Sharpen*: narrower slices are tried, for the points that a needed value does not always reach.

A subject without a spec has only the survey. With samples, `keeping.py` adds a search.

Nothing depends on time or on the number of workers, so building twice gives the same bytes.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import replace
from itertools import cycle, islice
from random import Random

from compas_ci.featuremap.evidence import Evidence
from compas_ci.generation.sequences import HANGING_UP
from compas_ci.inputs.supply import Supply
from compas_ci.mapping.explaining import Explainer
from compas_ci.mapping.observing import Observer
from compas_ci.mapping.seeds import CAREFUL_SEED, MAP_SEED
from compas_ci.mapping.sharpening import sharpenings
from compas_ci.model.slices import MUTATION, Edit, Recipe, Slice, Step
from compas_ci.progress import Progress

MOST_INPUTS = 6000
"""About a minute on two cores for the slowest bundled subject."""
_BASIC_INPUTS, _INPUTS_FOR_A_VALUE = 1200, 50

# The shares of the inputs. With the survey's mutants, they add up to a little more than the whole.
_SLICED = 0.36
_ONE_UNSLICED_IN, _ONE_UNSLICED_IN_WITHOUT_VALUES = 25, 3
_ONE_CONFIRMING_IN = 8
_ONE_CAREFUL_IN, _LEAST_CAREFUL = 50, 48
"""To confirm the points that only careful inputs speak for."""
_EXPLORING = 0.27
_ONE_SHARPENING_IN = 20
"""In each round, at most: it ends when no advice is left to improve."""
_DEAR = 1200
"""The points that an input reaches. Beyond so many, the later stages would make a build take over a minute."""

_LEAST_OF_A_SLICE = 8
"""With fewer, a value's lines cannot be told from chance."""
_LEAST_OF_AN_ORDER = 2
"""A protocol has many values for the order of its messages, and each sequence has dozens of them."""
_LEAST_UNSLICED = 50
"""They give each value's share, which the map holds only coarsely."""
_ENOUGH_HITS = 16
"""A route that rests on so many inputs needs no confirming."""
_LEAST_TO_CONFIRM = 6
"""Fewer inputs of a slice would not settle it, so it is rather left out."""
_HUNCH = 0.3
"""A chance at which a shared value is worth a try, though it is far from shown."""
_EXPLORE_ROUNDS = 6
"""Each can get one condition deeper."""
_EDITS_OF_A_POINT = 3
_MOST_STEPS = 6
_SHARPEN_ROUNDS = 10
"""Each tries new slices, or the best so far again."""
_TURN = 100
"""More than the rounds of a stage, and than a slice's inputs in one."""
_log = logging.getLogger(__name__)


def default_inputs(supply: Supply) -> int:
    return min(MOST_INPUTS, _BASIC_INPUTS + _INPUTS_FOR_A_VALUE * len(supply.model.values))


def affordable(inputs: int, evidence: Evidence) -> int:
    """The number that the stages after the survey plan with: fewer, in proportion, where inputs are dear."""
    return inputs * _DEAR // max(evidence.cost, _DEAR)


def survey(supply: Supply, inputs: int) -> list[Recipe]:
    """The recipes of the first stage: six tenths of the inputs. Every other one is followed by its mutant."""
    slices = supply.value_slices()
    each = max(_LEAST_OF_A_SLICE, int(_SLICED * inputs / max(len(slices), 1)))
    is_sliced = slices and supply.has_spec
    unsliced = max(_LEAST_UNSLICED, inputs // (_ONE_UNSLICED_IN if is_sliced else _ONE_UNSLICED_IN_WITHOUT_VALUES))
    seed = HANGING_UP if supply.sequences else MAP_SEED
    valid = [Recipe(seed, Slice(), index) for index in range(unsliced)]
    orders = supply.sequences.order.mask if supply.sequences else 0
    for chosen in slices:
        count = _LEAST_OF_AN_ORDER if supply.model.mask(chosen.required) & orders else each
        valid += [Recipe(seed, chosen, index) for index in range(count)]
    valid += [Recipe(MAP_SEED, Slice(), 0, (), name) for name in supply.stock.specimens]
    if not supply.has_spec:  # A slice's inputs are edits already.
        Random(MAP_SEED).shuffle(valid)  # So that no test's inputs are always the first of their batch.
        return valid
    recipes = []
    for recipe in valid:
        recipes.append(recipe)
        if recipe.index % 2 == 0:
            recipes.append(recipe.then(MUTATION))
    return recipes


def _confirmations(explainer: Explainer, supply: Supply, points: Iterable[int], count: int, seed: int) -> list[Recipe]:
    support: dict[Slice, int] = {}
    for attribution, every_hit in set(map(explainer.of, points)):
        fresh = attribution.evidence.fresh
        hits = every_hit & fresh
        if 0 < hits.bit_count() < _ENOUGH_HITS:
            guess = Slice(attribution.shared(hits, fresh, chance=_HUNCH)[0])
            support[guess] = min(support.get(guess, _ENOUGH_HITS), hits.bit_count())
    weakest_first = sorted(support, key=lambda chosen: (support[chosen], chosen))
    slices = [chosen for chosen in weakest_first if supply.possible(chosen)][: count // _LEAST_TO_CONFIRM]
    each = min(_ENOUGH_HITS, count // max(len(slices), 1))
    return [Recipe(seed, chosen, index) for chosen in slices for index in range(each)]


def explorations(evidence: Evidence, round_number: int, count: int) -> list[Recipe]:
    """Edits of the inputs that reached the rarest points. A valid one is mutated two times in three."""
    rarest_first = sorted(set(evidence.hits.values()), key=lambda hits: (hits.bit_count(), -hits))
    parents = dict.fromkeys(evidence.witnesses(hits, 1)[0] for hits in rarest_first[: count // _EDITS_OF_A_POINT])
    turns = cycle(parent for parent in parents if len(parent.steps) < _MOST_STEPS)
    recipes = []
    for number, parent in enumerate(islice(turns, count), 1):
        edit = Edit.MUTATE if parent.mutated or number % 3 else Edit.VARY
        recipes.append(parent.then(Step(edit, round_number * count + number)))
    return recipes


def _later_stages(
    supply: Supply, seen: Callable[[], Evidence], inputs: int, turn: int
) -> Iterator[tuple[str, list[Recipe]]]:
    """Each with its name. `seen` gives the evidence so far."""
    evidence = seen()
    plain = evidence.hits.keys() - evidence.doubtful
    count = inputs // _ONE_CONFIRMING_IN
    yield "confirm", _confirmations(Explainer(supply, evidence), supply, plain, count, MAP_SEED + 1)
    count = max(inputs // _ONE_CAREFUL_IN, _LEAST_CAREFUL)
    evidence = seen()
    for points in (set(evidence.doubtful), evidence.beside.keys() - evidence.hits.keys()):
        yield "confirm with care", _confirmations(Explainer(supply, seen()), supply, points, count, CAREFUL_SEED)
    count = int(_EXPLORING * inputs / _EXPLORE_ROUNDS)
    for number in range(_EXPLORE_ROUNDS):
        yield "explore", explorations(seen(), turn * _TURN + number, count)
    count = inputs // _ONE_SHARPENING_IN
    for number in range(_SHARPEN_ROUNDS):
        if not (recipes := sharpenings(supply.attribution(seen()), supply, MAP_SEED + 2 + number, count)):
            break
        yield "sharpen", recipes


def follow_up(
    observer: Observer,
    evidence: Evidence,
    inputs: int,
    advance: Callable[[int], None] = lambda _done: None,
    focus: Set[int] | None = None,
    turn: int = 0,
) -> None:
    """Adds the stages after the survey. A refresh has a `focus` of some points, and a `turn` for new inputs."""

    def seen() -> Evidence:
        if focus is None:
            return evidence
        hits = {point: some for point, some in evidence.hits.items() if point in focus or point not in known}
        beside = {point: some for point, some in evidence.beside.items() if point in focus}
        return replace(evidence, hits=hits, beside=beside)

    known = set(evidence.hits)
    stages = _later_stages(observer.supply, seen, affordable(inputs, evidence), turn)
    for stage, recipes in stages if observer.supply.has_spec else ():
        new = [recipe if recipe.steps else replace(recipe, index=recipe.index + turn * _TURN) for recipe in recipes]
        evidence.extend(observer.observe(new, advance))
        _log.info("%s: %d inputs; %d points reached so far", stage, len(recipes), len(evidence.hits))


def gather(observer: Observer, inputs: int, show: Progress, surveyed: Evidence | None = None) -> Evidence:
    """`surveyed` is the first stage, if shards have done it."""
    supply = observer.supply
    evidence = surveyed or Evidence()
    first = [] if surveyed else survey(supply, inputs)
    total = max(inputs, len(first))  # Every sample is run, however many there are.

    def advance(done: int) -> None:
        show(f"Mapping {supply.subject.name}", min(len(evidence.recipes) + done, total), total)

    evidence.extend(observer.observe(first, advance))
    _log.info("survey: %d inputs reach %d points", len(evidence.recipes), len(evidence.hits))
    follow_up(observer, evidence, inputs, advance)
    return evidence
