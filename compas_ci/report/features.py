"""A feature model for a terminal, and in the Universal Variability Language."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from compas_ci.features.model import Values
from compas_ci.features.tree import Branch, FeatureTree
from compas_ci.model.clauses import Clause
from compas_ci.model.slices import Slice
from compas_ci.report.text import one_line, plural

Line = tuple[str, str]
"""A role (`title`, `dim` or none) and the text."""
_WIDTH = 110
_DEEPEST = 16
"""Levels of the tree that are still indented further."""


def _wrapped(text: str, indent: str) -> Iterator[Line]:
    lines = textwrap.wrap(
        text, _WIDTH + len(indent) // 2, initial_indent=indent, subsequent_indent=indent + " " * 6,
        break_long_words=False, break_on_hyphens=False,
    )  # fmt: skip
    return (("", line) for line in lines)


def _branch_lines(tree: FeatureTree, branch: Branch, depth: int) -> Iterator[Line]:
    feature, indent = branch.feature, "    " * min(depth, _DEEPEST)
    traits = ["mandatory" if branch.mandatory else "optional", "one of" if feature.once else "any of"]
    if feature.kind == "optional":  # The choice may be mandatory, but a reader thinks of the part.
        traits = ["optional"] if feature.once else ["optional", "any of"]
    traits[1:1] = ["in Python"] * (feature.kind == "python")
    yield from _wrapped(f"{feature.name} ({', '.join(traits)}): {' | '.join(feature.sides)}", indent)
    for value in feature.values:
        if value in tree.examples:
            yield "dim", f"{indent}  {value}, as in: {tree.examples[value]}"
        elif value in tree.below:
            yield "dim", f"{indent}  {value}"
        for inner in tree.below.get(value, ()):
            yield from _branch_lines(tree, inner, depth + 1)


def _relation(impossible: Slice) -> str:
    """An impossible combination as an excludes or a requires."""
    given, lacking = impossible.required, " or ".join(impossible.forbidden)
    if lacking:
        return f"{' with '.join(given) or 'every input'} requires {lacking}"
    return f"{' with '.join(given[:-1])} excludes {given[-1]}" if len(given) > 1 else f"no input has {given[0]}"


def _clause(clause: Clause) -> str:
    return f"{clause.place}: {one_line(' '.join(clause.text.split()), 160)}"


def _section(title: str, entries: Iterable[str]) -> Iterator[Line]:
    if lines := [line for entry in entries for line in _wrapped(entry, "  ")]:
        yield from (("", ""), ("title", f"{title}:"), *lines)


def tree_lines(tree: FeatureTree) -> Iterator[Line]:
    features = [branch.feature for branch in tree.branches()]
    values = sum(len(feature.sides) for feature in features)
    yield "title", f"{tree.name}: {plural(len(features), 'feature')}, {plural(values, 'value')}"
    for branch in tree.below[None]:
        yield from _branch_lines(tree, branch, 0)
    yield from _section("In every input", [", ".join(tree.always)])
    yield from _section("Dead (in no input)", [", ".join(tree.dead)])
    relations = (f"{_relation(one)} ({lifted.clause.place})" for lifted in tree.lifted for one in lifted.impossible)
    yield from _section("Lifted from clauses", relations)
    yield from _section("Clauses left to the solver", map(_clause, tree.checked))
    yield from _section("Clauses about symbols that no input has", map(_clause, tree.idle))
    yield from _section("Soft goals, which generation ignores", map(_clause, tree.goals))
    sizes = (f"{name}: {plural(size, 'literal')}" for name, size in tree.vocabularies.items())
    yield from _section("Vocabularies, which count as data", sizes)
    yield from _section("Choices that count as data (see `features: keep`)", [", ".join(tree.data_choices)])


def label_lines(labels: Values) -> Iterator[Line]:
    """For a subject without a spec, whose features lie side by side."""
    yield "title", f"{labels.name}: {plural(len(labels.features), 'feature')}, {plural(len(labels.values), 'value')}"
    for feature in labels.features.values():
        yield from _section(feature.name, ["  ".join(feature.sides)])


def _uvl_name(name: str) -> str:
    """UVL allows no dot or quote in a name, and its readers may take only ASCII."""
    return '"' + re.sub(r"[^ !#-~]", lambda found: f"_u{ord(found[0]):04x}", name.replace(".", "/")) + '"'


def _uvl_below(tree: FeatureTree, parent: str | None, depth: int) -> Iterator[str]:
    for mandatory in (True, False):
        features = [branch.feature for branch in tree.below.get(parent, ()) if branch.mandatory == mandatory]
        if features:
            yield "\t" * depth + ("mandatory" if mandatory else "optional")
        for feature in features:
            yield "\t" * (depth + 1) + _uvl_name(feature.name)
            yield "\t" * (depth + 2) + ("alternative" if feature.once else "or")
            for value in feature.values:
                yield "\t" * (depth + 3) + _uvl_name(value)
                yield from _uvl_below(tree, value, depth + 4)


def uvl(tree: FeatureTree) -> str:
    """The labels of each valid input, with their features and the root, are a configuration of this model."""
    root = PurePath(tree.name.rpartition(":")[2]).stem + " spec"  # No feature has a space in its name.
    lines = ["features", "\t" + _uvl_name(root), *_uvl_below(tree, None, 2)]
    rules = [*map(_uvl_name, tree.always), *(f"!{_uvl_name(value)}" for value in tree.dead)]
    for one in (one for lifted in tree.lifted for one in lifted.impossible):
        rules.append(" | ".join([*(f"!{_uvl_name(v)}" for v in one.required), *map(_uvl_name, one.forbidden)]))
    if rules:
        lines += ["", "constraints", *(f"\t{rule}" for rule in dict.fromkeys(rules))]
    return "\n".join(lines) + "\n"
