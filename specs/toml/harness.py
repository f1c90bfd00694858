"""Reads a TOML document with tomllib."""

import io
from typing import Any

import tomllib


def read(data: bytes) -> dict[str, Any]:
    return tomllib.load(io.BytesIO(data))
