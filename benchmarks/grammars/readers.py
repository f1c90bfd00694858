"""Real readers, as judges of inputs."""

import json
import re
import sqlite3
import tomllib
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from jsonschema import Draft7Validator
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT7

Reader = Callable[[bytes], bool]
_SYNTAX_ERROR = re.compile(r"syntax error|unrecognized token|incomplete input|null character")


def _parses(parse: Callable[[str], Any], data: bytes) -> bool:
    try:
        parse(data.decode())
    except ValueError:
        return False
    return True


def is_json(data: bytes) -> bool:
    return _parses(json.loads, data)


def is_toml(data: bytes) -> bool:
    return _parses(tomllib.loads, data)


def _statements(text: str) -> Iterator[str]:
    statement = ""
    for piece in re.split(r"(?<=;)", text):
        statement += piece
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    yield statement


def _check_sql(text: str) -> None:
    """Each statement is compiled, and none runs. An unknown table is no error of syntax."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.set_progress_handler(lambda: 1, 1)
        database.set_authorizer(lambda *_: sqlite3.SQLITE_IGNORE)
        for statement in _statements(text):
            try:
                database.execute(statement)
            except sqlite3.Error as error:
                if _SYNTAX_ERROR.search(str(error)):
                    raise ValueError(error) from None


def is_sql(data: bytes) -> bool:
    return _parses(_check_sql, data)


def schema_reader(path: Path) -> Reader:
    """With formats checked. A `$ref` is the file of its name beside the schema."""

    def retrieve(uri: str) -> Resource[Any]:
        return Resource.from_contents(json.loads(path.with_name(uri.rpartition("/")[2]).read_bytes()), DRAFT7)

    schema = json.loads(path.read_bytes())
    kind = validator_for(schema, default=Draft7Validator)
    validator = kind(schema, registry=Registry(retrieve=retrieve), format_checker=kind.FORMAT_CHECKER)

    def accepts(data: bytes) -> bool:
        try:
            return is_json(data) and validator.is_valid(json.loads(data))
        except (Unresolvable, re.error):
            return False

    return accepts
