"""From a draft to rules that all give a text: what needs a rule without one is cut out."""

from collections.abc import Collection
from dataclasses import replace

from compas_ci.errors import SpecError, did_you_mean
from compas_ci.model.grammar import Alt, Expr, Literal, Ref, Repeat, Seq, parts
from compas_ci.spec.notations.draft import START, Draft, rebuilt, ref, sequence, uses

_ADVICE = "A .fan file can include the grammar and define <{}>."


def _gives_text(expr: Expr, giving: Collection[str]) -> bool:
    if isinstance(expr, Ref):
        return expr.name in giving
    if isinstance(expr, Alt):
        return any(_gives_text(item, giving) for item in expr.items)
    return (isinstance(expr, Repeat) and not expr.low) or all(_gives_text(part, giving) for part in parts(expr))


def _giving(draft: Draft, supplied: Collection[str]) -> set[str]:
    users: dict[str, list[str]] = {}
    for name, body in draft.rules.items():
        for used in uses(body):
            users.setdefault(used, []).append(name)
    giving = set(supplied)
    pending = dict.fromkeys(draft.rules)
    while pending:
        name, _ = pending.popitem()
        if name not in giving and _gives_text(draft.rules[name], giving):
            giving.add(name)
            pending.update(dict.fromkeys(users.get(name, ())))
    return giving


def _cut(expr: Expr, giving: Collection[str]) -> Expr:
    """The expression must give a text."""
    if isinstance(expr, Alt):
        kept = [at for at, item in enumerate(expr.items) if _gives_text(item, giving)]
        items = tuple(_cut(expr.items[at], giving) for at in kept)
        labels = tuple(expr.labels[at] for at in kept if expr.labels)
        weights = tuple(expr.weights[at] for at in kept if expr.weights)
        return items[0] if len(items) == 1 else replace(expr, items=items, labels=labels, weights=weights)
    if isinstance(expr, Repeat):
        is_idle = expr.high == 0 or not _gives_text(expr.item, giving)
        return Literal("") if is_idle else replace(expr, item=_cut(expr.item, giving))
    return sequence(_cut(item, giving) for item in expr.items) if isinstance(expr, Seq) else expr


def _why_not(draft: Draft, name: str, giving: Collection[str]) -> SpecError:
    pending = [name]
    for current in pending:
        if current in draft.textless:
            return SpecError(
                f"{draft.places[current]}: {draft.textless[current]}, and no input can do without it."
                f" {_ADVICE.format(current)}"
            )
        pending += [used for used in uses(draft.rules[current]) if used not in giving and used not in pending]
    last = pending[-1]
    cause = "never ends" if uses(draft.rules[last]) else "can have no text"
    return SpecError(f"{draft.places[last]}: `{last}` {cause}, and no input can do without it.")


def _make_room_for_start(draft: Draft) -> None:
    """The grammar's own `start` gets another name if it is not where inputs begin."""
    if START in draft.rules:
        moved = draft.fresh(f"{START}_")

        def renamed(leaf: Expr) -> Expr:
            return ref(moved) if isinstance(leaf, Ref) and leaf.name == START else leaf

        draft.rules = {moved if name == START else name: rebuilt(body, renamed) for name, body in draft.rules.items()}
        draft.places[moved] = draft.places[START]
    draft.define(START, ref(draft.start), draft.places[draft.start])


def pruned(draft: Draft, supplied: Collection[str] = (), needed: Collection[str] = (START,)) -> dict[str, Expr]:
    """The rules that `needed` lead to. A `.fan` file has its own for the `supplied` symbols."""
    if draft.start != START:
        _make_room_for_start(draft)
    draft.rules = {name: body for name, body in draft.rules.items() if name not in supplied}
    roots = [name for name in needed if name in draft.rules]
    reached = [name for name in draft.reached(roots) if name not in supplied]
    for name in (name for name in reached if name not in draft.rules):
        raise SpecError(f"{draft.places[name]}: `{name}` is not defined.{did_you_mean(name, draft.rules)}")
    giving = _giving(draft, supplied)
    for name in (name for name in roots if name not in giving):
        raise _why_not(draft, name, giving)
    for name in (name for name in reached if name in draft.textless):
        draft.doubt(draft.places[name], f"{draft.textless[name]}, so what needs it is left out. {_ADVICE.format(name)}")
    draft.rules = {name: _cut(draft.rules[name], giving) for name in reached if name in giving}
    return {name: draft.rules[name] for name in draft.reached(roots) if name in draft.rules}
