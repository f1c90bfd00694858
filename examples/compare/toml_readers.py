"""Two TOML parsers, each made to return plain Python data."""

import tomllib

import tomlkit


def with_tomllib(data: bytes) -> dict:
    return tomllib.loads(data.decode())


def with_tomlkit(data: bytes) -> dict:
    return tomlkit.parse(data.decode()).unwrap()
