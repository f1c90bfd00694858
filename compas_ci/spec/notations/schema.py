"""JSON Schema as a grammar of JSON text. Optional properties, enums, types and alternatives are its choices."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import regex

from compas_ci.model.grammar import Alt, Expr, Literal, Pattern, Ref, Repeat, Seq
from compas_ci.spec.notations import schema_scalars as scalars
from compas_ci.spec.notations.draft import Draft, nothing, ref, sequence, symbol
from compas_ci.spec.notations.schema_objects import Member, Objects
from compas_ci.spec.notations.schema_parts import Documents, Part, word

_HINTS = {
    "object": "properties required additionalProperties patternProperties propertyNames minProperties".split(),
    "array": "items prefixItems minItems maxItems contains uniqueItems".split(),
    "string": "pattern format minLength maxLength".split(),
    "number": "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf".split(),
}
"""A schema without `type` is drawn as the types that its keywords are about."""
_CHECKED = set(
    "oneOf not if uniqueItems contains dependencies dependentRequired dependentSchemas maxProperties minProperties"
    " patternProperties propertyNames unevaluatedProperties unevaluatedItems".split()
)
"""The grammar says only a part of what these do."""
_TELLING = {"type", "enum", "const", "anyOf", *_CHECKED, *(keyword for hints in _HINTS.values() for keyword in hints)}
_MOST_VARIANTS = 200
"""Of one value. Each choice multiplies them, and beyond this one only gets its first branch."""
_LONGEST_ARRAY = 50
"""A greater `maxItems` is not drawn on purpose."""
_TYPES = {type(None): "null", bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}
_EXTRA_NAME = {"pattern": "^[a-z]{3,8}$"}


@dataclass(frozen=True)
class _Value:
    """All that one value has to meet."""

    parts: list[Part]
    settled: frozenset[tuple[int, str]] = frozenset()
    """The choices that were made on the way here, by subschema and keyword."""
    variants: int = 1

    def open(self, *keywords: str) -> list[tuple[Part, str]]:
        found = ((part, keyword) for part in self.parts for keyword in keywords if keyword in part.schema)
        return [(part, keyword) for part, keyword in found if (id(part.schema), keyword) not in self.settled]


def _constants(part: Part) -> list[Any] | None:
    return [part.get("const")] if "const" in part.schema else part.get("enum")


def _value_label(value: Any) -> str:
    return word(value if isinstance(value, str) else scalars.json_text(value))


def _types(parts: Sequence[Part]) -> list[str] | None:
    """None if no part names one."""
    found: list[str] | None = None
    for part in (part for part in parts if "type" in part.schema):
        own = [part.get("type")] if isinstance(part.get("type"), str) else list(part.get("type"))
        narrower = [kind for kind in found or () if kind == "integer" and "number" in own]
        fitting = [kind for kind in own if found is None or kind in found or (kind == "integer" and "number" in found)]
        found = list(dict.fromkeys(fitting + narrower))
    return found


def _required(parts: Sequence[Part]) -> list[str]:
    lists = (part.get("required") for part in parts)
    return list(dict.fromkeys(name for names in lists if isinstance(names, list) for name in names))


class _Reader:
    def __init__(self, draft: Draft, documents: Documents) -> None:
        self._draft = draft
        self._documents = documents
        self._place = f"{documents.file}:1"
        self._objects = Objects(draft, self._place)
        self._rules: dict[tuple[frozenset[int], frozenset[tuple[int, str]]], str] = {}
        self._waiting: list[tuple[str, _Value]] = []
        self._features: dict[tuple[int, str], str] = {}
        self._taken: set[str] = set()
        self._made: dict[str, dict[str, Any]] = {}
        self.needs_check = False

    def rule(self, parts: Sequence[Part], after: _Value | None = None) -> Ref:
        flat = [part for part in self._documents.flattened(parts) if not _TELLING.isdisjoint(part.schema)]
        value = _Value(flat, after.settled, after.variants) if after else _Value(flat)
        key = (frozenset(id(part.schema) for part in flat), value.settled)
        if key not in self._rules:
            self._rules[key] = self._draft.fresh(symbol(flat[-1].names[0] if flat else "any_value"))
            self._waiting.append((self._rules[key], value))
        return ref(self._rules[key])

    def finish(self) -> None:
        for name, value in self._waiting:
            self.needs_check |= any(not _CHECKED.isdisjoint(part.schema) for part in value.parts)
            self._draft.define(name, self._body(value), self._place)

    def _feature(self, part: Part, keyword: str) -> str:
        """The name of what one keyword of one subschema lets choose."""
        key = (id(part.schema), keyword)
        if key not in self._features:
            numbered = (f"{part.names[-1]}_{number}" for number in range(2, len(self._taken) + 3))
            wishes = chain(part.names, [f"{part.names[-1]}_{keyword}"], numbered)
            self._features[key] = next(wish for wish in wishes if wish not in self._taken)
            self._taken.add(self._features[key])
        return self._features[key]

    def _own(self, beside: Part, schema: dict[str, Any]) -> Part:
        """A subschema of our making. Equal ones are one object, since rules are told apart by identity."""
        return self._documents.inner(beside, self._made.setdefault(repr(schema), schema))

    def _body(self, value: _Value) -> Expr:
        parts = value.parts
        if listing := next((part for part in parts if _constants(part) is not None), None):
            return self._enum(listing, parts)
        if choices := value.open("oneOf", "anyOf"):
            return self._alternatives(value, *choices[0])
        if conditions := value.open("if"):
            return self._conditions(value, [part for part, _ in conditions])
        kinds = _types(parts)
        if kinds is None:
            kinds = [kind for kind, hints in _HINTS.items() if any(set(hints) & part.schema.keys() for part in parts)]
            if not kinds:
                return Pattern(scalars.ANY_TEXT)
        if len(kinds) < 2:
            return self._typed(kinds[0], parts) if kinds else nothing()
        holder = next((part for part in parts if "type" in part.schema), parts[0])
        flat = [(label, kind) for kind in kinds for label in (("true", "false") if kind == "boolean" else (kind,))]
        items = tuple(Literal(label) if kind == "boolean" else self._typed(kind, parts) for label, kind in flat)
        return Alt(items, self._feature(holder, "type"), tuple(label for label, _ in flat))

    def _enum(self, listing: Part, parts: Sequence[Part]) -> Expr:
        kept = {scalars.json_text(one): one for one in _constants(listing) or () if self._admits(parts, one)}
        self.needs_check |= any(isinstance(one, dict | list) for one in kept.values())
        if len(kept) == 1:
            return Literal(next(iter(kept)))
        labels = [_value_label(one) for one in kept.values()]
        unique = tuple(label if labels.count(label) == 1 else "" for label in labels)
        return Alt(tuple(map(Literal, kept)), self._feature(listing, "enum") if kept else "", unique)

    def _admits(self, parts: Sequence[Part], value: Any) -> bool:
        kind, kinds = _TYPES.get(type(value), "object"), _types(parts)
        if kinds is not None and kind not in kinds and not (kind == "integer" and "number" in kinds):
            return False
        if any(value not in constants for constants in map(_constants, parts) if constants is not None):
            return False
        denied = (self._documents.inner(part, part.get("not")) for part in parts if "not" in part.schema)
        if any(len(part.schema) == 1 and value in (_constants(part) or ()) for part in denied):
            return False
        if isinstance(value, str):
            low, high = scalars.bounds_of(parts, "minLength", "maxLength")
            is_sized = low <= len(value) and (high is None or len(value) <= high)
            return is_sized and all(re.search(pattern, value) for pattern in self._patterns(parts))
        return kind not in ("integer", "number") or scalars.is_within(value, parts)

    def _labels(self, branch: Part) -> Iterator[str]:
        """What a branch may be called, the best first."""
        flat = self._documents.flattened([branch])
        if "$ref" in branch.schema and len(flat) > 1:
            yield flat[1].names[0]
        for part in flat:
            members = (self._documents.inner(part, one) for one in part.get("properties", {}).values())
            listed = (_constants(one) or [] for one in (part, *members))
            yield from (_value_label(constants[0]) for constants in listed if len(constants) == 1)
        yield from (word(part.get("title", "")) for part in flat)
        yield from ("enum" for part in flat if "enum" in part.schema)
        yield "_or_".join(_types(flat) or ())
        yield from map(word, _required(flat))
        yield from (word(part.get("format", "")) for part in flat)
        yield from (word(name) for part in flat for name in part.get("properties", ()))
        yield from (keyword for part in flat for keyword in part.schema if keyword in _TELLING)

    def _names(self, branches: Sequence[Part]) -> list[str]:
        wishes = [list(filter(None, self._labels(branch))) for branch in branches]
        names: list[str] = []
        for own in wishes:
            unique = (wish for wish in own if sum(wish in other for other in wishes) == 1)
            name = next(unique, own[0] if own else "any")
            names.append(name if name not in names else f"{name}_{len(names) + 1}")
        return names

    def _choice(self, value: _Value, made: list[tuple[Part, str]], branches: dict[str, list[Part]]) -> Expr:
        if value.variants * len(branches) > _MOST_VARIANTS and value.variants > 1:
            self._draft.doubt(self._documents.place(made[0][1]), "so many choices meet that some get one branch only.")
            branches = dict([next(iter(branches.items()))])
        settled = value.settled | {(id(part.schema), keyword) for part, keyword in made}
        after = _Value([], settled, value.variants * len(branches))
        items = tuple(self.rule([*value.parts, *added], after) for added in branches.values())
        return items[0] if len(items) == 1 else Alt(items, self._feature(*made[0]), tuple(branches))

    def _alternatives(self, value: _Value, part: Part, keyword: str) -> Expr:
        written = part.get(keyword)
        names = self._names([self._documents.inner(part, one) for one in written])
        inner = [self._documents.inner(part, one, name, True) for one, name in zip(written, names, strict=True)]
        branches = {name: [branch] for name, branch in zip(names, inner, strict=True)}
        if keyword == "oneOf":  # Leaving out what the other branches require keeps them from matching too.
            flat = [self._documents.flattened([branch]) for branch in inner]
            wanted = [name for parts in flat for name in _required(parts)]
            for added, parts in zip(branches.values(), flat, strict=True):
                own = {name for one in parts for name in one.get("properties", ())}
                unwanted = [{"required": [name]} for name in wanted if name not in own]
                added[:0] = [self._own(part, {"not": {"anyOf": unwanted}})] if unwanted else []
        return self._choice(value, [(part, keyword)], branches)

    def _conditions(self, value: _Value, parts: Sequence[Part]) -> Expr:
        """One branch for each condition that holds, and one for none. The check sorts out where they overlap."""
        inner = self._documents.inner
        tests = [inner(part, part.get("if")) for part in parts]
        elses = [inner(part, part.get("else", True)) for part in parts]
        branches = {}
        for at, (name, part) in enumerate(zip(self._names(tests), parts, strict=True)):
            tested = self._own(part, {"required": list(tests[at].get("properties", ()))})
            held = [tests[at], inner(part, part.get("then", True)), *elses[:at], *elses[at + 1 :]]
            branches[f"if_{name}"] = [tested, *held] if tested.get("required") else held
        return self._choice(value, [(part, "if") for part in parts], branches | {"otherwise": elses})

    def _pattern(self, source: str) -> str:
        try:
            return scalars.python_pattern(source)
        except (re.error, regex.error, OverflowError):
            self._draft.doubt(self._documents.place(source), "Python cannot read a pattern, so it is ignored.")
            return ""

    def _patterns(self, parts: Sequence[Part]) -> list[str]:
        return list(filter(None, (self._pattern(part.get("pattern", "")) for part in parts)))

    def _string(self, parts: Sequence[Part]) -> Expr:
        patterns = self._patterns(parts)
        found = scalars.string(parts, patterns)
        if isinstance(found, Alt) and patterns:
            source = next(part.get("pattern") for part in parts if "pattern" in part.schema)
            self._draft.doubt(self._documents.place(source), "no string was found for a pattern, so it is left out.")
        return found

    def _typed(self, kind: str, parts: Sequence[Part]) -> Expr:
        match kind:
            case "object":
                return self._object(parts)
            case "array":
                return self._array(parts)
            case "string":
                return self._string(parts)
            case "integer" | "number":
                return scalars.number(parts, is_whole=kind == "integer")
            case "boolean":
                return Alt((Literal("true"), Literal("false")), self._feature(parts[-1], "boolean"), ("true", "false"))
        return Literal("null")

    def _item(self, parts: Sequence[Part], at: int) -> list[Part]:
        found = []
        for part in parts:
            is_old = isinstance(part.get("items"), list)
            leading = part.get("items" if is_old else "prefixItems", [])
            schema = leading[at] if at < len(leading) else part.get("additionalItems" if is_old else "items", True)
            found.append(self._documents.inner(part, schema, "item", True))
        return found

    def _array(self, parts: Sequence[Part]) -> Expr:
        low, high = scalars.bounds_of(parts, "minItems", "maxItems")
        lists = (part.get(keyword) for part in parts for keyword in ("prefixItems", "items"))
        leading = max((len(one) for one in lists if isinstance(one, list)), default=0)
        contained = [self._documents.inner(part, part.get("contains")) for part in parts if "contains" in part.schema]
        low = max(low, len(contained))
        if high is not None and (high < low or not high):
            return Literal("[]") if low == 0 else nothing()
        count = max(leading, len(contained), 1)
        count = min(count, high or count)
        heads = [self.rule(self._item(parts, at) + contained[at : at + 1]) for at in range(count)]
        most = None if high is None or high > max(_LONGEST_ARRAY, low + 20) else high - count
        rest = Seq((Literal(", "), self.rule(self._item(parts, count))))
        # The number of items is data. Where there is a choice, it is between no items and some.
        tail: Expr = Literal("") if most == 0 else Repeat(rest, max(low - count, 0), most, is_data=True)
        for at in reversed(range(count)):
            tail = sequence([Literal(", " * bool(at)), heads[at], tail])
            if at and at >= low:
                tail = Repeat(tail, 0, 1, is_data=True)
        filled = sequence([Literal("["), tail, Literal("]")])
        if low:
            return filled
        return Alt((Literal("[]"), filled), f"{self._feature(parts[-1], 'array')}.items", ("absent", "present"), (1, 3))

    def _property(self, parts: Sequence[Part], name: str) -> list[Part]:
        found = []
        for part in parts:
            patterns = part.get("patternProperties", {}).items()
            schemas = [part.get("properties")[name]] if name in part.get("properties", ()) else []
            schemas += [schema for source, schema in patterns if re.search(self._pattern(source) or r"\Z.", name)]
            found += [self._documents.inner(part, one, name) for one in schemas or [part.get("additionalProperties")]]
        return found

    def _unwanted(self, parts: Sequence[Part]) -> set[str]:
        denied = [self._documents.inner(part, part.get("not")) for part in parts if "not" in part.schema]
        denied += [self._documents.inner(part, one) for part in denied for one in part.get("anyOf", ())]
        return {name for part in denied if "properties" not in part.schema for name in _required([part])[-1:]}

    def _extras(self, parts: Sequence[Part], is_open: bool) -> Iterator[tuple[Part, str, Any, dict[str, Any]]]:
        """Members whose names are drawn: the holder, a word for them, their values' schema and their names'."""
        for part in parts:
            patterns = part.get("patternProperties", {})
            for source, schema in patterns.items():
                own = word("_".join(re.findall(r"[A-Za-z]+", re.sub(r"\\.|\[.*?\]", " ", source))[:2]))
                yield part, f"{own}_pattern".lstrip("_"), schema, {"pattern": source}
        closed = any(part.get("additionalProperties") is False or part.get("patternProperties") for part in parts)
        described = [part for part in parts if isinstance(part.get("additionalProperties"), dict)]
        if described or (is_open and not closed):
            holder = (described or parts)[0]
            is_named = any("propertyNames" in part.schema for part in parts)
            yield holder, "other", holder.get("additionalProperties"), {} if is_named else _EXTRA_NAME

    def _object(self, parts: Sequence[Part]) -> Expr:
        required, unwanted = _required(parts), self._unwanted(parts)
        holders = {name: part for part in reversed(parts) for name in part.get("properties", ())}
        declared = [name for part in parts for name in part.get("properties", ()) if name not in unwanted]
        members = []
        for name in dict.fromkeys([*required, *declared]):
            rule = self._objects.member(Literal(scalars.json_text(name)), self.rule(self._property(parts, name)))
            feature = "" if name in required else f"{self._owner(holders[name])}.{word(name) or 'member'}"
            members.append(Member(rule, feature))
        least = scalars.bounds_of(parts, "minProperties", "maxProperties")[0]
        lacking = least - len(members)
        limits = [self._documents.inner(part, part.get("propertyNames")) for part in parts]
        for holder, kind, schema, naming in self._extras(parts, is_open=not holders or lacking > 0):
            flat = self._documents.flattened([self._own(holder, naming), *limits])
            listed = [name for part in flat for name in _constants(part) or ()]
            text = scalars.listed(listed) if listed else self._string(flat)
            if isinstance(text, Literal | Pattern):
                self.needs_check |= len(parts) > 1 and any("additionalProperties" in part.schema for part in parts)
                rule = self._objects.member(text, self.rule([self._documents.inner(holder, schema, kind, True)]))
                members += [Member(rule)] * min(lacking, _LONGEST_ARRAY) + [
                    Member(rule, f"{self._owner(holder)}.{kind}")
                ]
                lacking = 0
        return self._objects.text(members, may_be_empty=not least)

    def _owner(self, part: Part) -> str:
        return part.names[0] if len(part.names) == 1 else self._feature(part, "properties")


def read_schema(draft: Draft, path: Path, start: str) -> None:
    documents = Documents(draft, path)
    reader = _Reader(draft, documents)
    draft.start = reader.rule([documents.root(start)]).name
    reader.finish()
    draft.schemas = documents.as_texts() if reader.needs_check else {}
