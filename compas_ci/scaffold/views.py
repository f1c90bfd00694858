"""Choosing what the harness returns: a form of the result that is steady, and tells inputs apart."""

from collections.abc import Iterator
from dataclasses import replace

from compas_ci.execution.outcome import OK
from compas_ci.scaffold.contest import Entrant
from compas_ci.scaffold.drafts import PUBLIC_FIELDS, RESULT, Draft
from compas_ci.scaffold.trial import Trial

_TO_DATA = "unwrap to_dict as_dict asdict to_python to_native to_list as_list to_json as_json".split()
_TO_TEXT = "to_text to_string serialize prettyPrint pretty".split()
_SAMPLES = 40
_MOSTLY = 0.75
"""With so large a share of plain results, an object among them is a value of the format, such as a date."""
_TELLS_AS_MANY = 0.95
"""A view that tells this share of the best one's results apart may be taken for being plainer."""


def _views(entrant: Entrant) -> Iterator[str]:
    """Plain data comes first, and private fields late, since a harmless change may rename them."""
    shapes = entrant.score.shapes
    if sum(shape["is_plain"] for shape in shapes) >= _MOSTLY * len(shapes):
        yield RESULT
        return
    members = {name for shape in shapes for name in shape["members"]}
    item_members = {name for shape in shapes for name in shape["item_members"]}

    def by_method(names: list[str]) -> Iterator[str]:
        yield from (f"{RESULT}.{name}()" for name in names if name in members)
        yield from (f"[item.{name}() for item in {RESULT}]" for name in names if name in item_members)

    yield from by_method(_TO_DATA)
    yield f"repr({RESULT})"
    yield PUBLIC_FIELDS
    yield RESULT
    yield from by_method(_TO_TEXT)
    yield f"str({RESULT})"


def _told_apart(trial: Trial, draft: Draft, inputs: list[bytes]) -> int:
    """0 if the view fails, varies, or only repeats the input."""
    outcomes = trial.results(draft, inputs)
    if len(outcomes) < len(inputs) or any(outcome.status != OK for outcome in outcomes):
        return 0
    texts = [outcome.tree for outcome in outcomes if isinstance(outcome.tree, str)]
    is_echo = texts == [data.decode("utf-8", "replace") for data in inputs]
    if draft.view != RESULT and (is_echo or any(" at 0x" in text for text in texts)):
        return 0
    again = trial.results(draft, inputs[::-1])[::-1]
    digests = [outcome.digest for outcome in outcomes]
    return len(set(digests)) if digests == [outcome.digest for outcome in again] else 0


def comparable(trial: Trial, entrant: Entrant) -> tuple[Draft, bool]:
    """The draft with its lazy result used up and its best view, and whether any view was steady."""
    draft = entrant.draft
    if any(shape["is_lazy"] for shape in entrant.score.shapes):
        draft = replace(draft, expression=f"list({draft.expression})")
    inputs = entrant.accepted[:_SAMPLES]
    told = {}
    for view in _views(entrant):
        told[view] = _told_apart(trial, replace(draft, view=view), inputs)
        if told[view] >= _TELLS_AS_MANY * len(inputs):
            break
    most = max(told.values())
    view = next(view for view in told if told[view] >= _TELLS_AS_MANY * most) if most else RESULT
    return replace(draft, view=view), bool(most)
