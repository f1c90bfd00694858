"""Which names a declaration, a function's head or a directive gives a meaning to. In doubt it is more, or none."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from compas_ci.languages.compiled.tokens import OPENERS, after_group, is_name, names_in
from compas_ci.languages.source import ANY_PART, member

TYPE_WORDS = ("struct", "class", "union", "enum")
_KEYWORDS = frozenset(
    "__attribute__ __attribute __declspec __asm__ __asm asm alignas _Alignas decltype typeof __typeof__ noexcept throw"
    " requires sizeof static_assert _Static_assert _Pragma explicit void char short int long float double signed"
    " unsigned bool const volatile override final public private protected struct class union enum".split()
)
"""These may stand where a declared name does."""
_AFTER_A_NAME = frozenset((";", ",", "=", "[", "(", ":", "{", ""))


def is_macro(word: str) -> bool:
    """By custom."""
    return is_name(word) and word.isupper() and len(word) > 2


def outermost(words: Sequence[str]) -> list[int]:
    """The places outside brackets and a template's parameters. A bracket that opens counts as outside."""
    places = []
    at = 0
    while at < len(words):
        if words[at] == "template":
            at = _after_angles(words, at + 1)
            continue
        places.append(at)
        at = after_group(words, at) if words[at] in OPENERS else at + 1
    return places


def _after_angles(words: Sequence[str], at: int) -> int:
    depth = 0
    while at < len(words) and (depth > 0 or words[at] == "<"):
        depth += {"<": 1, ">": -1, ">>": -2}.get(words[at], 0)
        at = after_group(words, at) if words[at] in OPENERS else at + 1
    return at


def calls(words: Sequence[str]) -> list[int]:
    """The places of the outermost names that a round bracket follows."""
    pairs = pairwise(outermost(words))
    return [at for at, after in pairs if words[after] == "(" and is_name(words[at]) and words[at] not in _KEYWORDS]


def _bracketed_name(words: Sequence[str]) -> str:
    """As in `int (*name)(void)` and `int (API name)(void)`."""
    for at, after in pairwise(outermost(words)):
        if words[at] == "(" and words[after] in "([" and "," not in words[at:after]:
            inner = words[at + 1 : after - 1]
            names = [inner[place] for place in outermost(inner) if is_name(inner[place])]
            return names[-1] if names else ""
    return ""


def _qualified(words: Sequence[str], at: int) -> list[str]:
    """The name at `at`, after those of its classes."""
    parts = [words[at]]
    if words[at - 1 : at] == ["~"]:
        parts = ["~" + words[at]]
        at -= 1
    while at > 1 and words[at - 1] == "::":
        at -= 2
        if words[at] in (">", ">>"):
            at = max((place for place in range(1, at) if _after_angles(words, place) > at), default=1) - 1
        parts.insert(0, words[at])
    return parts


def function_name(head: Sequence[str]) -> tuple[list[str], set[str]]:
    """The parts of its name, and the names by which other code calls it."""
    if "operator" in head:
        at = head.index("operator")
        stop = next((place for place in range(at + 2, len(head)) if head[place] == "("), len(head))
        return [*_qualified(head, at)[:-1], "".join(head[at:stop])], set()
    if name := _bracketed_name(head):
        return [name], {name}
    places = calls(head)
    plain = next((at for at in places if not is_macro(head[at])), None)
    if plain is not None:
        return _qualified(head, plain), {head[plain]}
    if not places:
        return [next(filter(is_name, reversed(head)), "unnamed")], set()
    # A macro makes the head, as in `TEST(Suite, Name)` and `FUNCTION(void, name, (int argument))`.
    at = places[-1]
    arguments = head[at + 2 : after_group(head, at + 1) - 1]
    outer = [arguments[place] for place in outermost(arguments)]
    names = [word for word in outer if is_name(word)]
    if "(" in outer and (before := list(filter(is_name, outer[: outer.index("(")]))):
        return before[-1:], {before[-1]}
    is_declarator = at > 0 and not head[at - 1].startswith((")", ":"))
    return ([head[at]], {head[at]}) if is_declarator else ([head[at], *names], {head[at], *names})


def _pieces(words: Sequence[str], separator: str) -> Iterator[Sequence[str]]:
    cuts = [at for at in outermost(words) if words[at] == separator]
    return (words[start + 1 : stop] for start, stop in pairwise([-1, *cuts, len(words)]))


def _of_type(body: Sequence[str], is_enum: bool) -> set[str]:
    if is_enum:
        return {piece[0] for piece in _pieces(body, ",") if piece and is_name(piece[0])}
    names: set[str] = set()
    for piece in _pieces(body, ";"):
        fields = declared(piece)
        names |= {name if name.startswith(".") else member(name) for name in fields}
        if {"{", "typedef", "using", "static"}.intersection(piece):
            names |= fields
    return names


def declared(words: Sequence[str]) -> set[str]:
    """A field is a `member`. There are none if a macro makes the declaration, for that may mean anything."""
    places = outermost(words)
    names: set[str] = set()
    is_value = False
    for at, after in pairwise([*places, len(words)]):
        word = words[at]
        following = words[after] if after < len(words) else ""
        is_value = word == "=" or (is_value and word != ",")
        if is_value:
            continue
        if word == "{" and any(words[place] in TYPE_WORDS for place in places):
            names |= _of_type(words[at + 1 : after - 1], is_enum="enum" in words[:at])
        elif word == "(" and following in ("(", "[") and (name := _bracketed_name(words[at:])):
            names.add(name)
        elif is_name(word) and word not in _KEYWORDS:
            is_return_type = following == "(" and words[after + 1 : after + 2] == ["*"]
            is_last = following in _AFTER_A_NAME or following.startswith("__") or is_macro(following)
            if is_last and not is_return_type and not (is_macro(word) and following == "("):
                names.add(word)
    return names


def of_directive(words: Sequence[str]) -> tuple[set[str], set[str]]:
    """What it binds and uses. A macro that pastes `NAME_ ## x` may use any name that starts so."""
    if words[1] not in ("define", "undef") or not is_name(words[2]):
        return set(), set() if '"' in words[2:3] or "<" in words[2:3] else names_in(words[2:])
    stop = after_group(words, 3) if words[3] == "(" else 3
    body = words[stop:]
    parameters = set(words[3:stop])
    uses = names_in(body) - parameters
    for first, second in pairwise(body):
        if second == "##" and first not in parameters:
            uses.add(first + ANY_PART)
        elif first == "##" and second not in parameters:
            uses.add(ANY_PART + second)
    return {words[2]}, uses
