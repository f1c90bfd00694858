"""From an edited spec, in any notation, to the values that changed. Of planning, only this loads a spec."""

import os
from bisect import bisect
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path

from compas_ci.changes.change import FileChange
from compas_ci.changes.fragments import patched
from compas_ci.errors import CompasError, SpecError
from compas_ci.execution.layout import Layout
from compas_ci.features.differences import Differences, changed_code, differences, rules_of_value, values_of_rule
from compas_ci.features.extract import extract
from compas_ci.features.model import FeatureModel
from compas_ci.files import decode
from compas_ci.generation.sequences import generator_of
from compas_ci.model.enums import Mode
from compas_ci.model.grammar import Grammar
from compas_ci.model.slices import Recipe, Slice
from compas_ci.planning.selection import Selection
from compas_ci.spec.load import load, read_with
from compas_ci.spec.locate import read_spec
from compas_ci.spec.notations.kinds import is_comment
from compas_ci.spec.parties import as_sent_by

_MOST_VALUES = 60
"""More changed values are a rewrite, and each would get too few inputs."""
_FORMER_INPUTS, _OF_A_FORMER_VALUE = 120, 20
"""From the base's grammar: in all, and at most for one value."""


@dataclass(frozen=True)
class _Edit:
    path: str
    real_path: str
    old: str | None
    new: str | None

    def changed_lines(self) -> list[int]:
        """In the new text, without comments. Deleted lines count for the line before them."""
        old = (self.old or "").split("\n")
        new = (self.new or "").split("\n")
        lines = []
        for tag, first, last, begin, end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if tag != "equal":
                added = [at + 1 for at in range(begin, end) if not is_comment(self.path, new[at])]
                has_lost = not all(is_comment(self.path, line) for line in old[first:last])
                lines += added or [max(begin, 1)] * has_lost
        return lines


def _edit(root: Path, file: FileChange) -> _Edit:
    path = Path(os.path.realpath(root / file.path))
    if file.hunks is None:
        old, new = (None if data is None else decode(data) for data in (file.old(), file.new()))
        return _Edit(file.path, str(path), old, new)
    texts = patched(file, read_spec(path)[0]) if file.old_path and file.new_path else None
    if texts is None:
        raise SpecError("the patch does not fit the grammar")
    return _Edit(file.path, str(path), *texts)


def _grammar(head: Layout, texts: dict[str, str | None]) -> Grammar:
    """With these texts in place of some files."""

    def read_file(path: Path) -> tuple[str, str]:
        name = os.path.realpath(path)
        if name not in texts:
            return read_spec(path)
        if (text := texts[name]) is None:
            raise SpecError(f"There is no {path}.")
        return text, ""

    spec = head.subject.spec
    return read_with(spec, head.root, read_file) if texts else load(spec, head.root)


def _model(head: Layout, grammar: Grammar) -> FeatureModel:
    subject = head.subject
    return extract(as_sent_by(grammar, subject.party), subject.features, subject.options)


def _edited_rules(model: FeatureModel, edits: Sequence[_Edit]) -> dict[str, tuple[str, list[int]]]:
    """For each rule in whose text a line changed, the file and those lines."""
    found: dict[str, tuple[str, list[int]]] = {}
    for edit in edits:
        heads = sorted((line, rule) for rule, file, line in model.grammar.heads if file == edit.real_path)
        for line in edit.changed_lines():
            if at := bisect(heads, line, key=lambda head: head[0]):
                found.setdefault(heads[at - 1][1], (edit.path, []))[1].append(line)
    return found


def _former_inputs(old: FeatureModel, values: Sequence[str]) -> list[bytes]:
    """The change may be the very one that mends the base's spec, so its errors count for nothing."""
    try:
        generator = generator_of(old)
    except CompasError:
        return []
    count = min(max(_FORMER_INPUTS // len(values), 1), _OF_A_FORMER_VALUE)
    found: list[bytes] = []
    for chosen in (Slice((value,) if value else ()) for value in values[:_FORMER_INPUTS]):
        with suppress(CompasError):
            found += (generator.make(Recipe(0, chosen, index)).data for index in range(count))
    return list(dict.fromkeys(found))


class _Follower:
    def __init__(self, selection: Selection, old: FeatureModel, new: FeatureModel, edits: Sequence[_Edit]) -> None:
        self._selection = selection
        self._old = old
        self._new = new
        self._file = edits[0].path
        self._edited = _edited_rules(new, edits)
        self._explained: set[str] = set()
        """The edited rules that some selected value stands for."""

    def _select(self, value: str, why: str) -> None:
        rules = [rule for rule in self._edited if rule in rules_of_value(self._new, value)] if self._edited else []
        self._explained.update(rules)
        for file, lines in [self._edited[rule] for rule in rules] or [(self._file, [])]:
            self._selection.name(value, why, file, lines)

    def _select_unexplained(self, found: Differences) -> None:
        """An edit that no form shows, as of an action or a priority, may still change what the parser does."""
        for value in found.within_new:
            self._explained |= rules_of_value(self._new, value)
        for value in found.gone:
            self._explained |= rules_of_value(self._old, value)
        for rule, (file, lines) in self._edited.items():
            if rule in self._explained:
                continue
            values = values_of_rule(self._new, rule)
            if values is None or len(values) > _MOST_VALUES:
                self._selection.widen(Mode.COVER, "a rule that most inputs pass changed", file, lines)
                continue
            for value in values:
                self._selection.name(value, "its rule changed", file, lines)

    def follow(self, found: Differences) -> None:
        selection = self._selection
        former = [*found.gone, *found.changed, *[""] * found.is_general]
        if former:
            selection.former_inputs = partial(_former_inputs, self._old, former)
        if len(found.new) + len(found.changed) > _MOST_VALUES:
            selection.widen(Mode.ALL, "much of the grammar changed", self._file)
            return
        for value in found.new:
            self._select(value, "new in the grammar")
        for value in found.changed:
            self._select(value, "changed in the grammar")
        selection.support_values(found.within_new)
        self._select_unexplained(found)
        if found.is_general:
            selection.widen(Mode.COVER, "the grammar changed outside its choices", self._file)
        elif found.gone and not found.new:
            selection.widen(Mode.COVER, f"the grammar no longer has `{found.gone[0]}`", self._file)
        elif not selection.named:
            selection.widen(Mode.COVER, "the grammar changed, but none of its values did", self._file)


def follow_grammar(selection: Selection, head: Layout, files: Sequence[FileChange]) -> None:
    """`files` are the changed ones of the subject's spec."""
    try:
        edits = [_edit(head.root, file) for file in files]
        is_on_disk = all(file.hunks is None for file in files)
        after = _grammar(head, {} if is_on_disk else {edit.real_path: edit.new for edit in edits})
        before = _grammar(head, {edit.real_path: edit.old for edit in edits})
        if code := changed_code(before, after):
            selection.widen(Mode.ALL, f"{code} of the spec changed", files[0].path)
            return
        new = _model(head, after)
        old = _model(head, before)
    except CompasError:  # If it is the head's that does not load, the run says why.
        selection.widen(Mode.ALL, "the grammar changed, and its two versions cannot be compared", files[0].path)
        return
    _Follower(selection, old, new, edits).follow(differences(old, new))
