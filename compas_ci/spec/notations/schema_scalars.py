"""The strings and numbers of a JSON Schema, as patterns of their JSON text."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from random import Random
from typing import Any

from compas_ci.errors import SpecError
from compas_ci.model.grammar import Expr, Literal, Pattern
from compas_ci.spec.notations.charsets import escaped, without_properties
from compas_ci.spec.notations.draft import nothing
from compas_ci.spec.notations.schema_parts import Part
from compas_ci.spec.patterns import compiled_warily, least_steps, pattern_drawer

_DATE = r"(?:19|20)[0-9]{2}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])"
_TIME = r"(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]{1,6})?(?:Z|[+-](?:0[0-9]|1[0-2]):[03]0)"
_HOST = r"(?:[a-z][a-z0-9]{0,7}\.)?example\.(?:com|org)"
_PATH = r"(?:/[a-z0-9_-]{1,8}){0,3}"
_URI = rf"https?://{_HOST}{_PATH}(?:\?[a-z]{{1,4}}=[a-z0-9]{{1,4}})?"
_BYTE = r"(?:[0-9]|[1-9][0-9]|1[0-9]{2}|25[0-5])"
_FORMATS = {
    "date": _DATE,
    "time": _TIME,
    "date-time": f"{_DATE}T{_TIME}",
    "duration": r"P(?:[0-9]{1,2}[YMWD]|T[0-9]{1,2}[HMS])",
    "email": rf"[a-z][a-z0-9]{{0,7}}@{_HOST}",
    "hostname": _HOST,
    "ipv4": rf"(?:{_BYTE}\.){{3}}{_BYTE}",
    "ipv6": r"(?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}|::1|fe80::[0-9a-f]{1,4}",
    "uri": _URI,
    "url": _URI,
    "uri-reference": f"{_URI}|{_PATH}",
    "uri-template": rf"https://{_HOST}/\{{[a-z]{{1,6}}\}}",
    "uuid": r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}",
    "json-pointer": _PATH,
    "relative-json-pointer": f"[0-9]{_PATH}",
    "regex": r"\^?[a-z]{1,5}(?:\.\*|\[0-9\]\+)?\$?",
}
_PLAIN = r"[ !#-\[\]-~]"
_ESCAPE = r'(?:\\["\\nt/]|\\u00e9|\xe9|\u4e2d)'
_LONGEST_DRAWN = 1000
"""A greater `maxLength` is not drawn on purpose."""
_TRIALS, _MORE_TRIALS, _LISTED = 24, 400, 24
ANY_TEXT = r'null|true|false|-?[1-9][0-9]{0,3}|0\.5|"[a-z]{0,8}"|\[\]|\{\}|\[1, "a"\]|\{"a": null\}'


def json_text(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return json.dumps(value) if re.search(r"[\ud800-\udfff]", text) else text


def listed(values: Iterable[Any]) -> Expr:
    """Data, not a feature."""
    texts = list(dict.fromkeys(map(json_text, values)))[:_LISTED]
    return Pattern("|".join(map(escaped, texts))) if len(texts) > 1 else Literal(texts[0]) if texts else nothing()


def python_pattern(source: str) -> str:
    """ECMAScript's syntax as Python's. Raises `re.error`."""
    source = without_properties(re.sub(r"\(\?<(?![=!])\w+>", "(", source))
    re.compile(source)
    return source


def bounds_of(parts: Sequence[Part], least: str, most: str) -> tuple[int, int | None]:
    low = max((int(part.get(least, 0)) for part in parts), default=0)
    return low, min((int(part.get(most)) for part in parts if most in part.schema), default=None)


def _counts(low: int, high: int | None) -> str:
    return f"{{{low},{'' if high is None or high > max(_LONGEST_DRAWN, low + 20) else high}}}"


def _draws(source: str, count: int) -> list[str]:
    if least_steps(source) > _LONGEST_DRAWN * 100:
        return []
    try:
        draw = pattern_drawer(source, Random(0), "")
        return [draw().decode("utf-8", "replace") for _ in range(count)]
    except SpecError:
        return []


def string(parts: Sequence[Part], patterns: Sequence[str]) -> Expr:
    """`patterns` are in Python's syntax."""
    low, high = bounds_of(parts, "minLength", "maxLength")
    names = (str(part.get("format")).replace("iri", "uri").removeprefix("idn-") for part in parts)
    shaped = [_FORMATS[name] for name in names if name in _FORMATS]
    if high is not None and high < low:
        return nothing()
    if not patterns and not shaped:
        plain = _PLAIN + _counts(low, high)
        escaping = _ESCAPE + _PLAIN + _counts(max(low - 1, 0), high and high - 1)
        return Pattern(f'"{plain}"' if high == 0 else f'"(?:{plain}|{plain}|{plain}|{escaping})"')

    def fits(text: str) -> bool:
        is_sized = low <= len(text) and (high is None or len(text) <= high)
        return is_sized and all(compiled_warily(pattern).search(text) for pattern in patterns)

    for source in (*shaped, *patterns):
        bare = re.sub(r"^\^|(?<!\\)\$$", "", source)
        whole = f'"(?:{bare})"'
        is_simple = len(patterns) + len(shaped) == 1 and not bare.startswith("(?") | ("\\1" in bare)
        drawn = _draws(whole, _TRIALS) if is_simple else []
        usable = [text for text in drawn if fits(text[1:-1]) and json_text(text[1:-1]) == text]
        if len(usable) > _TRIALS / 2:
            return Pattern(whole, rf'(?!"[^"\\\x00-\x1f]{{{low},{"" if high is None else high}}}"\Z)')
        # A pattern without anchors matches anywhere, so text may be added to reach a length.
        padded = (text + "a" * (low - len(text)) for text in _draws(source, _MORE_TRIALS))
        if found := list(filter(fits, padded)):
            return listed(found)
    return listed(filter(fits, [*_draws(f"[a-z]{_counts(low, high)}", _TRIALS), "".join(_one_of_each(patterns))]))


def _one_of_each(patterns: Sequence[str]) -> Iterable[str]:
    return (text for pattern in patterns for text in _draws(pattern, 1))


def is_within(number: float, parts: Sequence[Part]) -> bool:
    for part in parts:
        low, high, step = part.get("minimum", -math.inf), part.get("maximum", math.inf), part.get("multipleOf")
        above, below = part.get("exclusiveMinimum", False), part.get("exclusiveMaximum", False)
        # Draft 4 has a flag where later ones have a number.
        above = (low if above else -math.inf) if isinstance(above, bool) else above
        below = (high if below else math.inf) if isinstance(below, bool) else below
        if not (low <= number <= high and above < number < below):
            return False
        if step and (number % step if isinstance(step, int) else (number / step) % 1):
            return False
    return True


def number(parts: Sequence[Part], is_whole: bool) -> Expr:
    """Each bound and its neighbours, and some numbers between."""
    keywords = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
    given = [part.get(keyword) for part in parts for keyword in keywords]
    bounds = [Fraction(str(one)) for one in given if type(one) in (int, float) and abs(one) < 1e300]
    steps = [Fraction(str(part.get("multipleOf"))) for part in parts if "multipleOf" in part.schema]
    if not bounds and not steps:
        return Pattern(r"(?:0|-?[1-9][0-9]{0,9})" + ("" if is_whole else r"(?:\.[0-9]{1,4})?(?:e-?[0-9])?"))
    step = math.prod(set(steps), start=Fraction(1))
    step = Fraction(step.numerator) if is_whole else step
    marks = [*bounds, Fraction(0)]
    marks += [min(bounds) + (max(bounds) - min(bounds)) * share / 7 for share in range(1, 7) if bounds]
    found = [(mark // step + offset) * step for offset in (0, 1, -1, 2, 10, -10, 1000, -1000) for mark in marks]
    if not is_whole and not steps:
        found[:0] = [*bounds, *(mark + Fraction(offset, 4) for offset in (0, 1, -1) for mark in marks)]
    values = (int(one) if one.denominator == 1 else float(one) for one in found)
    return listed(value for value in values if is_within(value, parts))
