"""GitHub's OpenAPI description, which keeps the stand-in honest. `.ci/install-tools` fetches it."""

import json
import re
from functools import cache
from pathlib import Path

from openapi_schema_validator import OAS30Validator

TOOLS = Path(__file__).resolve().parents[2] / ".tools"
_BLANKS = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}


class Description:
    def __init__(self, stored):
        self._stored = stored

    def _resolve(self, node):
        while "$ref" in node:
            _, kind, name = node["$ref"].removeprefix("#/").split("/")
            node = self._stored["components"][kind][name]
        return node

    def _validate(self, value, schema):
        OAS30Validator({**schema, "components": self._stored["components"]}).validate(value)

    def _complete(self, value, schema):
        """Adds the required fields that no test cares about. A field that GitHub does not have is an error."""
        schema = self._resolve(schema)
        for key in ("oneOf", "anyOf", "allOf"):
            if key in schema and "properties" not in schema:
                return self._complete(value, schema[key][-1])
        if isinstance(value, list):
            return [self._complete(item, schema["items"]) for item in value]
        if value is ...:
            if schema.get("nullable"):
                return None
            if schema.get("type", "object") != "object":
                return schema["enum"][0] if "enum" in schema else _BLANKS[schema["type"]]
            value = {}
        if isinstance(value, dict):
            wanted = dict.fromkeys(schema.get("required", ()), ...) | value
            return {key: self._complete(item, schema["properties"][key]) for key, item in wanted.items()}
        return value

    def check_request(self, method, template, query, body):
        operation = self._stored["paths"][template][method.lower()]
        parameters = {p["name"]: p["schema"] for p in map(self._resolve, operation.get("parameters", ()))}
        for name, text in query.items():
            self._validate(int(text) if re.fullmatch(r"\d+", text) else text, parameters[name])
        if body is not None:
            schema = self._resolve(operation["requestBody"]["content"]["application/json"]["schema"])
            assert body.keys() <= schema["properties"].keys()
            self._validate(body, schema)

    def checked_reply(self, method, template, status, value):
        reply = self._resolve(self._stored["paths"][template][method.lower()]["responses"][str(status)])
        if value is None:
            return None
        schema = reply["content"]["application/json"]["schema"]
        schema = schema.get("oneOf", [schema])[-1]
        value = self._complete(value, schema)
        self._validate(value, schema)
        return value


@cache
def description():
    """None where the tools are not installed. `make test-action` insists on it."""
    path = TOOLS / "api.github.com.json"
    return Description(json.loads(path.read_bytes())) if path.exists() else None
