"""What a refresh changed in a map, in words: which features gained code, and which lost some."""

from compas_ci.featuremap.model import FeatureMap
from compas_ci.mapping.overview import overview
from compas_ci.report.text import code, plural

_MOST_ROWS = 15


def _statements(found: FeatureMap) -> dict[str, int]:
    return {rank.value: rank.exclusive + rank.shared for rank in overview(found).ranking}


def _section(title: str, rows: list[str]) -> list[str]:
    rest = [f"and {len(rows) - _MOST_ROWS:,} more"] if len(rows) > _MOST_ROWS else []
    return [f"{title}:", "", *(f"- {row}" for row in (*rows[:_MOST_ROWS], *rest)), ""] if rows else []


def describe(name: str, old: FeatureMap | None, new: FeatureMap) -> str:
    before, after, totals = _statements(old) if old else {}, _statements(new), overview(new)
    reach = f"Inputs reach {totals.reached:,} of {plural(totals.statements, 'statement')}"
    if old:
        reach += f" (before: {(earlier := overview(old)).reached:,} of {earlier.statements:,})"
    moves = {value: after.get(value, 0) - before.get(value, 0) for value in {*before, *after}}

    def rows(sign: int) -> list[str]:
        moved = sorted((value for value in moves if sign * moves[value] > 0), key=lambda v: (-abs(moves[v]), v))
        return [
            f"{code(value)}: {before.get(value, 0):,} → {plural(after.get(value, 0), 'statement')}"
            + ("" if value in after else ", no longer in the spec")
            for value in moved
        ]

    sections = [*_section("Gained code", rows(1)), *_section("Lost code", rows(-1))]
    lines = [f"#### {code(name)}{'' if old else ', a new map'}", "", f"{reach}.", ""]
    return "\n".join(lines + (sections or ["No feature gained or lost code.", ""]))
