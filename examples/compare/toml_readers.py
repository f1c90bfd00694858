"""Two TOML parsers, each made to return plain Python data."""

import json
import tomllib

import tomlkit


def plain(document: dict) -> dict:
    """Dates become text, since each parser has its own names for time zones."""
    return json.loads(json.dumps(document, default=lambda moment: [moment.isoformat()]))


def with_tomllib(data: bytes) -> dict:
    return plain(tomllib.loads(data.decode()))


def with_tomlkit(data: bytes) -> dict:
    return plain(tomlkit.parse(data.decode()).unwrap())
