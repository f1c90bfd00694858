"""What a JSON Schema says beyond any grammar, such as `not` or `uniqueItems`, is checked on each input."""

import json
import re
from collections.abc import Sequence
from typing import Any

from jsonschema import Draft7Validator, Draft202012Validator
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

_NEWER_KEYWORDS = {
    "$defs": "definitions",
    "dependentSchemas": "definitions",
    "dependentRequired": "dependencies",
    "prefixItems": "allOf",
    "unevaluatedItems": "not",
    "unevaluatedProperties": "not",
}
"""Each with a keyword of draft 7 that takes the same."""


def validator_class(contents: Any) -> Any:
    """A schema that names no draft is taken for the newest, unless it has a word that only older ones know."""
    if not isinstance(contents, dict):
        return Draft202012Validator
    is_old = re.search(r'"items": \[|"dependencies":|"additionalItems":', json.dumps(contents))
    named = {"$schema": str(contents.get("$schema"))}
    return validator_for(named, default=Draft7Validator if is_old else Draft202012Validator)


def meta_validator(contents: Any) -> Any:
    """For a schema itself. Since 2019 a draft has seven metaschemas and takes as many times as long, so 7 stands in."""
    kind = validator_class(contents)
    if "$vocabulary" not in kind.META_SCHEMA:
        return kind(kind.META_SCHEMA, registry=Registry())
    known = Draft7Validator.META_SCHEMA["properties"]
    newer = {keyword: known[like] for keyword, like in _NEWER_KEYWORDS.items()}
    meta = Draft7Validator.META_SCHEMA | {"$id": "urn:compas:meta", "properties": known | newer}
    return Draft7Validator(meta, registry=Registry())


class SchemaCheck:
    def __init__(self, schemas: Sequence[tuple[str, str]]) -> None:
        """See `Grammar.schemas`."""
        (_, entry), *documents = ((uri, json.loads(text)) for uri, text in schemas)
        kind = validator_class(documents[0][1])
        specification = specification_with(kind.ID_OF(kind.META_SCHEMA))
        resources = [(uri, specification.create_resource(contents)) for uri, contents in documents]
        # With a registry of its own, the validator fetches nothing.
        self._validator = kind(entry, registry=Registry().with_resources(resources).crawl())

    def fault(self, data: bytes) -> str | None:
        """The keyword that the input breaks."""
        try:
            error = next(self._validator.iter_errors(json.loads(data)), None)
        except (Unresolvable, re.error, RecursionError):
            return None
        return None if error is None else str(error.validator)
