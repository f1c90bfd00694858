"""From a selection to the mix that a run starts with. Only here does a plan meet the loaded spec."""

from dataclasses import replace

from compas_ci.errors import CompasError
from compas_ci.generation.twise import covering_slices
from compas_ci.inputs.supply import Supply
from compas_ci.model.enums import Mode
from compas_ci.model.result import Plan, Reason
from compas_ci.model.slices import Recipe, Slice
from compas_ci.planning.selection import Selection
from compas_ci.samples.stock import Trust
from compas_ci.search.mix import Mix
from compas_ci.search.options import RunOptions

_WITNESS_SHARE, _NOMINAL_INPUTS = 5, 1000
"""The map's own inputs take at most a fifth of a run, or of so many inputs if the run has no set size."""
_LARGE, _LARGE_AT_ONCE = 2048, 1 << 17
"""In bytes: of a sample, and of all such that run before any search. They would keep it waiting for seconds."""
_SAMPLE_SHARE = 0.5
"""Of a run with a set size. The rest is for inputs that the tests do not have already."""


def _named_plan(slices: list[Slice]) -> Plan:
    terms = tuple(tuple(chosen.terms) for chosen in slices)
    values = tuple(dict.fromkeys(value for chosen in slices for value in chosen.required))
    return Plan(Mode.SLICES, terms, values, reasons=(Reason("asked for by name", Mode.SLICES, slices=terms),))


def _fitted_plan(selection: Selection, supply: Supply) -> Plan:
    """The map may be from another version of the spec."""
    known = supply.model.bit
    gone = [value for value in selection.plan.features if value not in known]
    if gone and supply.has_spec:  # Tests come and go, and their slices with them.
        selection.widen(Mode.ALL, f"the map names {gone[0]}, which the spec no longer has")
    plan = selection.plan
    if plan.mode != Mode.ALL:
        return plan
    slices = [terms for terms in plan.slices if all(value in known for value in terms)]
    slices += [(value,) for value in supply.model.values]
    return replace(plan, slices=tuple(dict.fromkeys(slices)))


def _witnesses(selection: Selection, supply: Supply, inputs: int | None) -> list[Recipe]:
    recipes = map(Recipe.parse, selection.witnesses)
    samples = supply.stock.specimens
    usable = [one for one in recipes if supply.possible(one.slice) and (not one.sample or one.sample in samples)]
    return usable[: (inputs or _NOMINAL_INPUTS) // _WITNESS_SHARE + 1]


def _most_samples(inputs: int | None) -> int | None:
    return max(int(_SAMPLE_SHARE * inputs), 1) if inputs else None


def _add_samples(mix: Mix, plan: Plan, supply: Supply, inputs: int | None) -> None:
    """The change's own first, then those of the plan's slices. `seeds` that are taken as valid all run at once."""
    stock = supply.stock
    slices = (Slice.of(terms) for reason in plan.reasons for terms in reason.slices)
    planned = {name for chosen in slices if supply.possible(chosen) for name in stock.within(chosen)}
    most = _most_samples(inputs) or len(stock.specimens)
    room = _LARGE_AT_ONCE
    first: list[str] = []
    later: list[str] = []
    for one in sorted(stock.specimens.values(), key=lambda one: (not one.is_new, one.name not in planned)):
        cost = len(one.data) if len(one.data) > _LARGE and not one.is_new else 0
        if one.trust == Trust.VALID or (len(first) < most and cost <= room):
            first.append(one.name)
            room -= cost
        else:
            later.append(one.name)
    mix.add_samples(first, later)


def opening(selection: Selection, supply: Supply, options: RunOptions) -> tuple[Plan, Mix]:
    mix = Mix(options.seed or 0, supply.model.values, supply.possible)
    if options.slices:
        slices = [Slice.of(terms) for terms in options.slices]
        for chosen in slices:
            supply.check(chosen)  # An impossible one is an error.
        mix.only(slices)
        if not supply.has_spec:
            samples = [Recipe(mix.seed, one, 0, sample=name) for one in slices for name in supply.stock.within(one)]
            mix.put_first(samples[: _most_samples(options.inputs)])
        return _named_plan(slices), mix
    plan = _fitted_plan(selection, supply)
    cover = [Slice.of(terms) for terms in selection.map.cover] if selection.map else []
    mix.follow(plan, cover, selection.wants_mutants)
    mix.put_first(_witnesses(selection, supply, options.inputs))
    if options.t_wise:
        mix.combine(covering_slices(supply.generator, options.t_wise, Slice(), mix.seed)[0])
        if options.inputs and options.inputs < mix.waiting:
            raise CompasError(f"{supply.subject.name}: --t-wise {options.t_wise} needs --inputs {mix.waiting} or more.")
    _add_samples(mix, plan, supply, options.inputs)
    return plan, mix
