"""What a project's packaging files declare. Nothing is run, so what setup.py computes stays unknown."""

import configparser
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from compas_ci.errors import CompasError
from compas_ci.files import read_text
from compas_ci.languages.python import outline

_LIMIT_MB = 4


@dataclass(frozen=True)
class Metadata:
    file: str
    """Where it is declared."""
    python: str = ""
    """The versions that it supports, as a specifier."""
    required: Sequence[str] = ()
    extras: Mapping[str, Sequence[str]] = field(default_factory=dict)


def _declared(file: str, python: Any, required: Any, extras: Any) -> Metadata:
    def lines(value: Any) -> list[str]:
        return [line.strip() for line in (value.splitlines() if isinstance(value, str) else value or ())]

    optional = {str(name): lines(value) for name, value in (extras or {}).items()}
    return Metadata(file, str(python or ""), lines(required), optional)


def _poetry(table: Any) -> Metadata:
    dependencies = table.get("dependencies", {})
    python = dependencies.get("python", "").replace("^", ">=").removeprefix("*")
    python = re.sub(r"~(\d+\.\d+)$", r"==\1.*", python)
    required = [name for name, how in dependencies.items() if not (isinstance(how, dict) and how.get("optional"))]
    return _declared("pyproject.toml", python, required, table.get("extras"))


def _pyproject(path: Path) -> Metadata | None:
    """None if it only holds the settings of tools."""
    tables = tomllib.loads(read_text(path, "file", _LIMIT_MB))
    if project := tables.get("project"):
        keys = ("requires-python", "dependencies", "optional-dependencies")
        return _declared(path.name, *map(project.get, keys))
    if poetry := tables.get("tool", {}).get("poetry"):
        return _poetry(poetry)
    return Metadata(path.name) if "build-system" in tables else None


def _setup_cfg(path: Path) -> Metadata | None:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(read_text(path, "file", _LIMIT_MB), path.name)
    if not parser.has_section("options"):
        return None
    options = parser["options"]
    extras = parser["options.extras_require"] if parser.has_section("options.extras_require") else {}
    return _declared(path.name, options.get("python_requires"), options.get("install_requires"), extras)


def _setup_py(path: Path) -> Metadata:
    given = outline.setup_arguments(path)
    return _declared(path.name, *map(given.get, ("python_requires", "install_requires", "extras_require")))


def read_metadata(root: Path) -> list[Metadata]:
    """From each packaging file, the most binding first. Empty if pip has nothing to install here."""
    found = []
    for name, read in (("pyproject.toml", _pyproject), ("setup.cfg", _setup_cfg), ("setup.py", _setup_py)):
        try:
            found.append(read(root / name) if (root / name).is_file() else None)
        except (tomllib.TOMLDecodeError, configparser.Error) as error:
            raise CompasError(f"Cannot read {root / name}: {error}") from None
        except (AttributeError, TypeError):
            raise CompasError(f"Cannot read {root / name}: its requirements are not lists of text.") from None
    return [metadata for metadata in found if metadata]
