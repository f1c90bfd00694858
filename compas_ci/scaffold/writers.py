"""Finding how a package writes what its entry point has read."""

from collections.abc import Iterator, Sequence

from compas_ci.scaffold.contest import Entrant
from compas_ci.scaffold.drafts import OUTPUT, RESULT, Draft, Writing
from compas_ci.scaffold.offers import Offer
from compas_ci.scaffold.trial import Trial

_RETURNING = ("dumps", "serialize", "to_bytes", "to_wire", "encode", "dump")
_INTO_A_FILE = ("dump", "save", "write")
_MOST_TRIED = 12
_SAMPLES = 20
_ENOUGH = 0.5
"""The share of the samples that must be written so that they can be read again."""


def _writings(offers: Sequence[Offer], members: set[str], is_text: bool) -> Iterator[Writing]:
    """The package's own `dumps` before a method of the result. One of plain data, such as `encode`, proves nothing."""
    functions = [offer for offer in offers if offer.kind == "function"]
    files = ("io.StringIO()", "io.BytesIO()") if is_text else ("io.BytesIO()",)
    for name in _RETURNING:
        named = (one for one in functions if one.name == name and one.required == 1)
        yield from (Writing(f"{one.path}({RESULT})", one.module) for one in named)
    for name in _INTO_A_FILE:
        for one in (one for one in functions if one.name == name and len(one.parameters) > 1):
            yield from (Writing(f"{one.path}({RESULT}, {OUTPUT})", one.module, file) for file in files)
    yield from (Writing(f"{RESULT}.{name}()") for name in _RETURNING if name in members)
    for name in filter(members.__contains__, _INTO_A_FILE):
        yield from (Writing(f"{RESULT}.{name}({OUTPUT})", file=file) for file in files)


def writing(trial: Trial, offers: Sequence[Offer], entrant: Entrant, draft: Draft) -> Writing | None:
    """The first call whose output the draft reads."""
    members = {name for shape in entrant.score.shapes if not shape["is_plain"] for name in shape["members"]}
    inputs = entrant.accepted[:_SAMPLES]
    for one in list(_writings(offers, members, draft.form.decodes))[:_MOST_TRIED]:
        score = trial.rewritten(draft.writing_by(one), inputs)
        if not score.overreaches and score.accepted >= _ENOUGH * len(inputs):
            return one
    return None
