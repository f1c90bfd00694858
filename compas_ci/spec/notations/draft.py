"""What each notation's reader makes: rules in our own types, with what could not be honoured."""

import keyword
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from compas_ci.errors import SpecError, did_you_mean
from compas_ci.model.grammar import Alt, Expr, Literal, Pattern, Ref, Repeat, Seq, sites
from compas_ci.spec.limits import RULE_LIMIT
from compas_ci.spec.locate import ReadFile

START = "start"
GAP = "skipped"
"""The rule for what stands between two tokens."""
NESTING_LIMIT = 100
"""Brackets within one rule. Real grammars stay below ten."""
_RESERVED = {*keyword.kwlist, *"case match type include where forall exists maximizing minimizing setting".split()}
"""Fandango takes none of these for a symbol, and each rule must have a name that a `.fan` file can use."""
_MOST_UNUSED = 0.25
"""If a guessed start leaves out a larger share of the rules, it may be the wrong one."""
_MOST_LINES = 12
"""Listed in one warning."""


def symbol(name: str) -> str:
    """A rule's name as Fandango can write it."""
    name = re.sub(r"\W", "_", name, flags=re.ASCII)
    name = f"_{name}" if not name or name[0].isdigit() else name
    return f"{name}_" if name in _RESERVED else name


def ref(name: str) -> Ref:
    return Ref(name, name)


def nothing() -> Alt:
    """What no text matches."""
    return Alt(())


def sequence(items: Iterable[Expr]) -> Expr:
    kept = [item for item in items if not (isinstance(item, Literal) and not item.value)]
    return Seq(tuple(kept)) if len(kept) > 1 else kept[0] if kept else Literal("")


def either(items: Iterable[Expr]) -> Expr:
    branches = tuple(items)
    return branches[0] if len(branches) == 1 else Alt(branches)


def any_case(text: str) -> Expr:
    """Matches the text in any case. It is drawn as written, in lower case, or in upper case."""
    forms = dict.fromkeys((text, text.lower(), text.upper()))
    if len(forms) == 1 or not text.isascii():
        return Literal(text)
    return Pattern(f"[{''.join(forms)}]" if len(text) == 1 else f"(?i:{'|'.join(map(re.escape, forms))})")


def rebuilt(expr: Expr, leaf: Callable[[Expr], Expr]) -> Expr:
    """A copy with new sites, in which `leaf` has replaced each reference and terminal."""
    if isinstance(expr, Seq | Alt):
        return replace(expr, items=tuple(rebuilt(item, leaf) for item in expr.items))
    if isinstance(expr, Repeat):
        return replace(expr, item=rebuilt(expr.item, leaf))
    return leaf(expr)


def uses(body: Expr) -> list[str]:
    return list(dict.fromkeys(site.name for site in sites(body) if isinstance(site, Ref)))


def check_nesting(text: str, place: str) -> None:
    """`text` has a rule's brackets, and none that are quoted."""
    depth = 0
    for bracket in re.findall(r"[][()]", text):
        depth += 1 if bracket in "([" else -1
        if depth > NESTING_LIMIT:
            raise SpecError(f"{place}: the brackets are nested deeper than the limit of {NESTING_LIMIT}.")


def check_rule_count(count: int, place: str) -> None:
    if count > RULE_LIMIT:
        raise SpecError(f"{place}: the grammar has more rules than the limit of {RULE_LIMIT:,}, used or not.")


@dataclass
class Draft:
    read_file: ReadFile
    start: str = ""
    rules: dict[str, Expr] = field(default_factory=dict)
    places: dict[str, str] = field(default_factory=dict)
    """The file and line of each rule; for a symbol without one, of its first use."""
    textless: dict[str, str] = field(default_factory=dict)
    """The symbols for which the grammar gives no text, each with the reason."""
    files: dict[str, str] = field(default_factory=dict)
    """The digest of each file that was read."""
    schemas: dict[str, str] = field(default_factory=dict)
    """See `Grammar.schemas`."""
    heads: list[tuple[str, str, int]] = field(default_factory=list)
    """See `Grammar.heads`."""
    _paths: dict[str, str] = field(default_factory=dict)
    _numbers: dict[str, int] = field(default_factory=dict)
    """The last that was put behind each name."""
    _doubts: dict[tuple[str, str], set[int]] = field(default_factory=dict)

    def read(self, path: Path) -> tuple[str, str]:
        """A file's name for messages, and its text."""
        path = Path(os.path.realpath(path))
        text, self.files[str(path)] = self.read_file(path)
        name = os.path.relpath(path) if path.is_relative_to(Path.cwd()) else path.name
        self._paths[name] = str(path)
        return name, text

    def note_head(self, name: str, place: str) -> None:
        file, _, line = place.rpartition(":")
        self.heads.append((name, self._paths[file], int(line)))

    def define(self, name: str, body: Expr, place: str) -> None:
        check_rule_count(len(self.rules) + 1, place)
        self.rules[name] = body
        self.places[name] = place

    def use(self, name: str, place: str) -> Ref:
        self.places.setdefault(name, place)
        return ref(name)

    def lack(self, name: str, place: str, reason: str) -> Ref:
        self.define(name, nothing(), place)
        self.textless[name] = reason
        return ref(name)

    def fresh(self, wish: str) -> str:
        """A name that no symbol has. It is taken from here on."""
        name = wish
        while name in self.places or name == START:
            self._numbers[wish] = self._numbers.get(wish, 1) + 1
            name = f"{wish}_{self._numbers[wish]}"
        self.places[name] = ""
        return name

    def doubt(self, place: str, what: str) -> None:
        file, _, line = place.rpartition(":")
        self._doubts.setdefault((file, what), set()).add(int(line))

    @property
    def warnings(self) -> list[str]:
        """One for each kind of doubt in a file."""
        found = []
        for (file, what), lines in self._doubts.items():
            first, *rest = sorted(lines)
            more = f" and {len(rest) - _MOST_LINES} more" if len(rest) > _MOST_LINES else ""
            also = f" Also at line{'s' * (len(rest) > 1)} {', '.join(map(str, rest[:_MOST_LINES]))}{more}."
            found.append(f"{file}:{first}: {what}{also if rest else ''}")
        return found

    def reached(self, names: Iterable[str]) -> list[str]:
        found = dict.fromkeys(names)
        pending = list(found)
        for name in pending:
            new = [used for used in uses(self.rules.get(name, nothing())) if used not in found]
            found.update(dict.fromkeys(new))
            pending += new
        return pending

    def begin_at(self, asked: str, candidates: Collection[str], file: str) -> None:
        """Without an `asked` rule, the candidate that leads to most others is the start."""
        if asked and symbol(asked) not in self.rules:
            raise SpecError(f"{file}: there is no rule `{asked}`.{did_you_mean(asked, self.rules)}")
        if not asked and not candidates:
            raise SpecError(f"{file}:1: there is no rule to start from.")
        self.start = symbol(asked) if asked else _widest(self.rules, candidates)
        reached = set(self.reached([self.start]))
        unused = [name for name in self.rules if name not in reached and name not in self.textless]
        if not asked and self.start != START and len(unused) > _MOST_UNUSED * len(self.rules):
            self.doubt(
                self.places[self.start],
                f"inputs start at `{self.start}`, which does not lead to {len(unused)} of the rules, such as"
                f" `{_widest(self.rules, unused)}`. Put `#RULE` after the file's name to choose the start.",
            )


def _widest(rules: Mapping[str, Expr], candidates: Collection[str]) -> str:
    used = {name: uses(body) for name, body in rules.items()}
    counts: dict[str, int] = {}
    below_another: set[str] = set()
    for candidate in (name for name in candidates if name not in below_another):
        found, pending = {candidate}, [candidate]
        for name in pending:
            new = [other for other in used.get(name, ()) if other not in found]
            found.update(new)
            pending += new
        counts[candidate] = len(found)
        below_another |= found
    return max(counts, key=counts.__getitem__)
