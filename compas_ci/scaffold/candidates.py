"""The calls that could be a package's entry point: by their names, and by what its tests call with literals."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from compas_ci.languages.python.usage import GAP, Use
from compas_ci.scaffold.drafts import Draft
from compas_ci.scaffold.offers import Method, Offer

_READS = re.compile(
    r"(^|_)(pars(e|er)|load(s|er)?|decode[r]?|read(er)?|unpack(b|er)?|deseriali[sz]e|unmarshal|tokeni[sz]e|lex|render"
    r"|compose|scan|convert|open|from_?(text|str|string|bytes|wire|binary|buffer|file|stream))($|_)|^from_[a-z\d]+$"
)
_ACTS = re.compile(
    r"(^|_)(unsafe|eval|exec\w*|pickle|run|main|system|send|query|resolve\w*|connect|fetch|download|request|serve"
    r"|remove|delete|write|save|install|url)($|_)"
)
"""Never tried, whatever the tests do with them."""
_NAMES_A_PLACE = re.compile(r"(\w+_)?(path|file_?name|url|uri|host|dir|directory|folder|cmd|command)")
_TAKES_CONTENT = re.compile(r"data|text|string|source|bytes|content|fp|stream|file(_?obj(ect)?)?")
_LEAST_USES = 3
"""With literals, of a call whose name says nothing."""
_LONGEST_CALL = 120
"""In characters. A longer one sets up one test's special case."""
_MOST_BY_NAME = 40
_MOST_BY_USE = 20
_MOST_OF_ONE_NAME = 4
"""Tests call one function with many settings, and many classes have a `from_text`."""


@dataclass(frozen=True)
class Candidate:
    draft: Draft
    inputs: tuple[bytes, ...] = ()
    """What the tests give it."""


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def _reads(name: str) -> bool:
    return bool(_READS.search(_words(name))) and not _ACTS.search(_words(name))


def _argument(callee: Offer | Method) -> str | None:
    """None if it cannot be called with an input alone."""
    names = callee.parameters
    if callee.required > 1 or not names:
        return None
    if not _NAMES_A_PLACE.fullmatch(names[0]):
        return GAP
    other = next((name for name in names[1:] if _TAKES_CONTENT.fullmatch(name)), None)
    return f"{other}={GAP}" if other and not callee.required else None


def _calls_of(offer: Offer, path: str) -> Iterator[tuple[str, str]]:
    """Each with the name that it goes by."""
    argument = _argument(offer)
    is_namesake = offer.name.lower() == offer.module.partition(".")[0].lower()
    is_file_class = offer.kind == "class" and _words(offer.name).endswith("_file")
    if argument and (_reads(offer.name) or is_namesake or is_file_class):
        yield offer.name, f"list({path}({argument}))" if offer.is_iterable else f"{path}({argument})"
    for method in offer.methods:
        if not _reads(method.name) and not (is_namesake and method.is_static and not _ACTS.search(method.name)):
            continue
        given = _argument(method)
        if given and method.is_static:
            yield method.name, f"{path}.{method.name}({given})"
        elif given and not offer.required:
            yield method.name, f"{path}().{method.name}({given})"
        if argument and not method.required and not method.is_static:
            yield method.name, f"{path}({argument}).{method.name}()"


def _by_name(offers: Sequence[Offer], pure: Mapping[str, str]) -> Iterator[tuple[str, Draft]]:
    for offer in offers:
        path = pure.get(offer.path, offer.path)
        modules = (path.rpartition(".")[0],)
        if offer.kind in ("function", "class") and not _ACTS.search(_words(offer.name)):
            yield from ((name, Draft(call, modules)) for name, call in _calls_of(offer, path))


def _imports(expression: str, modules: Collection[str]) -> tuple[str, ...]:
    found = set()
    for name in re.findall(r"(?<![\w.'\"])\w[\w.]*", expression):
        while name and name not in modules:
            name = name.rpartition(".")[0]
        found.add(name)
    return tuple(sorted(found - {""}))


def _by_use(uses: Sequence[Use], offers: Sequence[Offer], modules: Collection[str]) -> Iterator[tuple[str, Draft]]:
    literal = Counter(use.expression for use in uses if use.inputs)
    names = {use.expression: use.name for use in uses}
    barred = {offer.name for offer in offers if offer.required == 1 and not _argument(offer)}
    for expression, _ in Counter(use.expression for use in uses).most_common():
        name = names[expression]
        acts = _ACTS.search(_words("_".join(re.findall(r"\w+", expression)[1:])))
        is_usable = len(expression) <= _LONGEST_CALL and name not in barred and not acts
        if is_usable and (_reads(name) or literal[expression] >= _LEAST_USES):
            yield name, Draft(expression, _imports(expression, modules))


def _first(named: Iterator[tuple[str, Draft]], most: int) -> list[Draft]:
    counts: Counter[str] = Counter()
    early: list[Draft] = []
    late: list[Draft] = []
    for name, draft in named:
        counts[name] += 1
        (early if counts[name] <= _MOST_OF_ONE_NAME else late).append(draft)
    return [*early, *late][:most]


def _in_python(use: Use, pure: Mapping[str, str]) -> Use:
    callee, _, rest = use.expression.partition("(")
    return replace(use, expression=f"{pure.get(callee, callee)}({rest}")


def candidates(
    offers: Sequence[Offer], uses: Sequence[Use], modules: Collection[str], switching: Collection[str]
) -> list[Candidate]:
    """Those that are plainest to call come first.

    A module in `switching` may take its names from compiled code, so they are called where Python defines them.
    """
    pure = {offer.path: offer.own_path for offer in offers if offer.module in switching}
    uses = [_in_python(use, pure) for use in uses]
    inputs: dict[str, dict[bytes, None]] = {}
    for use in uses:
        inputs.setdefault(use.expression, {}).update(dict.fromkeys(use.inputs))
    named = _first(_by_name(offers, pure), _MOST_BY_NAME)
    used = _first(_by_use(uses, offers, modules), _MOST_BY_USE)

    def intricacy(draft: Draft) -> tuple[bool, int]:
        may_switch = any(module in switching and "." not in module for module in draft.modules)
        return may_switch, len(re.findall(r"[.(,]|\b_", draft.expression))

    drafts = {draft.expression: draft for draft in (*named, *used)}
    return [Candidate(one, tuple(inputs.get(one.expression, ()))) for one in sorted(drafts.values(), key=intricacy)]
