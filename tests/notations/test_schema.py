import json

import pytest
from jsonschema import Draft202012Validator

SCHEMA = {
    "type": "object",
    "required": ["id"],
    "additionalProperties": False,
    "properties": {
        "id": {"type": "string", "pattern": "^[A-Z]{2}-\\d+$", "maxLength": 6},
        "level": {"enum": ["low", "high", 3]},
        "port": {"type": "integer", "minimum": 1, "exclusiveMaximum": 65536},
        "when": {"type": "string", "format": "date-time"},
        "tags": {"type": "array", "items": {"enum": ["a", "b"]}, "uniqueItems": True},
        "shape": {"oneOf": [{"$ref": "#/$defs/circle"}, {"$ref": "#/$defs/group"}]},
    },
    "$defs": {
        "circle": {"type": "object", "required": ["radius"], "properties": {"radius": {"type": "number"}}},
        "group": {"type": "array", "minItems": 1, "items": {"$ref": "#/properties/shape"}},
    },
}


def test_each_value_gives_valid_documents_that_have_it(folder):
    spec = folder.load("job.schema.json", json.dumps(SCHEMA))
    assert {"job.port=present", "job.port=absent", "level=high", "shape=circle", "shape=group"} <= spec.values
    validator = Draft202012Validator(SCHEMA, format_checker=Draft202012Validator.FORMAT_CHECKER)
    for text in spec.of_each_value():
        validator.validate(json.loads(text))
    assert {json.loads(text)["level"] for text in spec.texts("level=high")} == {"high"}
    assert {1, 65535} <= {json.loads(text)["port"] for text in spec.texts("job.port=present", count=150)}
    assert not any("port" in json.loads(text) for text in spec.texts("job.port=absent"))


def test_a_reference_is_a_file_or_gets_a_warning(folder):
    folder.write("unit.json", '{"enum": ["cm", "mm"]}')
    properties = {name: {"$ref": f"https://example.invalid/{name}.json"} for name in ("unit", "far")}
    spec = folder.load("a.schema.json", json.dumps({"required": ["unit", "far"], "properties": properties}, indent=1))
    assert {json.loads(text)["unit"] for text in spec.texts()} == {"cm", "mm"}
    assert spec.warnings.startswith("a.schema.json:11: a `$ref` leads to no file here")


def test_a_definition_can_be_the_start(folder):
    texts = folder.load("job.schema.json#circle", json.dumps(SCHEMA)).texts()
    assert all("radius" in json.loads(text) for text in texts)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"type": }', "a.schema.json:2"),
        ('{\n"type": "thing"}', "a.schema.json:2: not a valid JSON Schema"),
        ('{"$defs": {"a": {"prefixItems":\n[{\n"enum": 1}]}}}', "a.schema.json:3: not a valid JSON Schema"),
        ('{\n"$ref": "#/$defs/gone"}', "a.schema.json:2: `#/$defs/gone` leads nowhere"),
        ('{"items": ' * 300 + "{}" + "}" * 300, "a.schema.json:1: the schema is nested deeper"),
    ],
    ids=["JSON", "schema", "definition", "reference", "depth"],
)
def test_errors_have_the_cause_and_the_line(folder, text, message):
    assert folder.error("a.schema.json", text).startswith(message)


def test_draft_4_and_several_items_that_an_array_must_contain(folder):
    old = {"$schema": "http://json-schema.org/draft-04/schema#", "type": "array", "minItems": 1}
    assert all(json.loads(text) for text in folder.load("a.schema.json", json.dumps(old)).texts())
    both = {"type": "array", "allOf": [{"contains": {"const": "a"}}, {"contains": {"const": "b"}}]}
    assert all(json.loads(text)[:2] == ["a", "b"] for text in folder.load("b.schema.json", json.dumps(both)).texts())


def test_json_that_is_no_schema_is_pointed_out(folder):
    assert "package.json:1: this has no keyword" in folder.load("package.json", '{"name": "a"}').warnings
    assert "Name one" in folder.load("b.json", '{"$defs": {"a": {"type": "null"}}}').warnings
    assert not folder.load("b.json#a", '{"$defs": {"a": {"type": "null"}}}').warnings
