"""The time for a map, and for its refresh after one commit."""

import ast
from collections import Counter
from random import Random
from statistics import median

from benchmarks.faults import Fault
from benchmarks.speed.measure import Section, Setup, figure, python, table
from benchmarks.speed.pulls import Pull
from benchmarks.subjects import NAMES, PROTOCOLS
from compas_ci.languages.python.language import tree_of
from compas_ci.languages.source import Source, Statement

_LEAST_EDITS, _MOST_EDITS = 3, 5
"""About the statements that a fix changes."""


def _assignments(pull: Pull) -> list[tuple[str, Source, Statement]]:
    return [(key, source, one) for key, source, one in pull.statements() if isinstance(tree_of(one), ast.Assign)]


def _commit(pull: Pull) -> str:
    """Rewrites some assignments of a random reading function, so that they do what they did. Returns its name."""
    counts = Counter((key, one.scope) for key, _, one in _assignments(pull))
    function = Random(pull.name).choice([place for place, count in counts.items() if count >= _LEAST_EDITS])
    for at in range(min(counts[function], _MOST_EDITS)):
        key, source, statement = [found for found in _assignments(pull) if (found[0], found[2].scope) == function][at]
        node = tree_of(statement)
        assert isinstance(node, ast.Assign)
        edit = Fault(key, statement, "", node.value, f"[({ast.unparse(node.value)})][0]")
        (pull.root / key).write_text(edit.planted(source), encoding="utf-8")
    return function[1]


def maps(setup: Setup) -> list[Section]:
    rows = []
    firsts = []
    shares = []
    for name in (*setup.names, *(PROTOCOLS if set(setup.names) == set(NAMES) else ())):
        pull = Pull.new(setup, name)
        build = ("-m", "compas_ci", *pull.command("map", "build", "--jobs", 2))
        pull.config.map_path(pull.config.subjects[name]).unlink(missing_ok=True)
        first = python(*build)[0]
        function = _commit(pull)
        refresh = python(*build)[0]
        firsts.append(first)
        shares.append(refresh / first)
        rows.append([name, first, f"`{function}`", refresh, f"{shares[-1]:.0%}"])
    title = "Building a map on two cores"
    spread = f"{median(shares):.0%} in the median, {max(shares):.0%} at most"
    verdicts = [
        (title, "under 60 s", f"{figure(max(firsts))} s at most", max(firsts) < 60),
        ("Its refresh after one commit", "25% of that", spread, max(shares) <= 0.25),
    ]
    return [Section(verdicts, title, table(["subject", "seconds", "edited", "refresh s", "share"], rows))]
