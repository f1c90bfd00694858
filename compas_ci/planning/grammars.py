"""From an edited ABNF, ANTLR, Lark or JSON Schema to the values that changed. Of planning, only this loads a spec."""

import os
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from compas_ci.changes.change import FileChange
from compas_ci.changes.fragments import patched
from compas_ci.errors import CompasError, EmptySlice, SpecError
from compas_ci.execution.layout import Layout
from compas_ci.features.differences import Differences, differences, rules_of_value, values_of_rule
from compas_ci.features.extract import extract
from compas_ci.features.model import FeatureModel
from compas_ci.files import decode
from compas_ci.generation.generator import Generator
from compas_ci.model.enums import Mode
from compas_ci.model.slices import Recipe, Slice
from compas_ci.planning.selection import Selection
from compas_ci.spec.load import load, read_with
from compas_ci.spec.locate import read_spec
from compas_ci.spec.notations.kinds import is_comment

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


def _model(head: Layout, texts: dict[str, str | None]) -> FeatureModel:
    """Of the grammar with these texts in place of some files."""

    def read_file(path: Path) -> tuple[str, str]:
        name = os.path.realpath(path)
        if name not in texts:
            return read_spec(path)
        if (text := texts[name]) is None:
            raise SpecError(f"There is no {path}.")
        return text, ""

    subject = head.subject
    grammar = read_with(subject.spec, head.root, read_file) if texts else load(subject.spec, head.root)
    return extract(grammar, subject.features, subject.options)


def _edited_rules(model: FeatureModel, edits: Sequence[_Edit]) -> dict[str, tuple[str, list[int]]]:
    """For each rule in whose text a line changed, the file and those lines."""
    found: dict[str, tuple[str, list[int]]] = {}
    for edit in edits:
        heads = sorted((line, rule) for rule, file, line in model.grammar.heads if file == edit.real_path)
        for line in edit.changed_lines():
            if at := bisect(heads, line, key=lambda head: head[0]):
                found.setdefault(heads[at - 1][1], (edit.path, []))[1].append(line)
    return found


def _former_inputs(old: FeatureModel, values: Sequence[str]) -> Iterator[bytes]:
    generator = Generator(old)
    count = min(max(_FORMER_INPUTS // len(values), 1), _OF_A_FORMER_VALUE)
    for chosen in (Slice((value,) if value else ()) for value in values[:_FORMER_INPUTS]):
        try:
            yield from (generator.make(Recipe(0, chosen, index)).data for index in range(count))
        except EmptySlice:
            continue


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
            if rule in self._explained or rule not in self._new.grammar.rules:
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
        selection.former_inputs += dict.fromkeys(_former_inputs(self._old, former) if former else ())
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
        new = _model(head, {} if is_on_disk else {edit.real_path: edit.new for edit in edits})
        old = _model(head, {edit.real_path: edit.old for edit in edits})
    except CompasError:  # If it is the head's that does not load, the run says why.
        selection.widen(Mode.ALL, "the grammar changed, and its two versions cannot be compared", files[0].path)
        return
    _Follower(selection, old, new, edits).follow(differences(old, new))
