"""A first config, a first harness, and perhaps a first spec."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from compas_ci.config import FILE_NAME
from compas_ci.files import read_text
from compas_ci.scaffold import guessing
from compas_ci.spec.locate import BUILTIN, bundled_harness, bundled_names, spec_path

_TEXT_FORMATS = ("toml", "html")
_SPEC_LIMIT_MB = 4
_BUNDLED_LIMIT_MB = 1
_HARNESS_FILE = "fuzz/harness.py"
_SPEC_FILE = "fuzz/format.fan"
_SPEC = """\
# Describe your format here: each alternative and each optional part becomes a feature.
<start> ::= <record>+
<record> ::= <name> "=" <value> "\\n"
<name> ::= r"[a-z]+"
<value> ::= <number> | <word>
<number> ::= "-"? r"[0-9]+"
<word> ::= r"[a-z]+"
"""
_HARNESS = '''\
"""Compás CI calls `read` with each input. Return all that was parsed, to be compared."""

{imports}
def read(data: bytes) -> object:
    {body}
'''


@dataclass(frozen=True)
class Starter:
    files: dict[Path, str]
    steps: list[str]
    """What the user should do next."""


@dataclass(frozen=True)
class _Harness:
    text: str
    rejects: Sequence[str]
    calls_parser: bool = True


def _calling(entry: guessing.EntryPoint) -> str:
    imports = f"import {entry.module}\n\n"
    argument = "data.decode()" if entry.takes_text else "data"
    if entry.takes_file:
        imports = f"import io\n\n{imports}"
        argument = f"io.StringIO({argument})" if entry.takes_text else f"io.BytesIO({argument})"
    return _HARNESS.format(imports=imports, body=f"return {entry.module}.{entry.function}({argument})")


def _bundled_facts(name: str) -> dict[str, list[str]]:
    path = bundled_harness(name).with_name("subject.yml")
    facts: dict[str, list[str]] = yaml.safe_load(read_text(path, "file", _BUNDLED_LIMIT_MB))
    return facts


def _harness(name: str, spec: str, package: Path | None) -> _Harness:
    """The bundled one if it was written for this package, or else a guess."""
    facts = _bundled_facts(name) if spec.startswith(BUILTIN) else {}
    if package and any(source.partition(".")[0] == package.stem for source in facts.get("sources", ())):
        return _Harness(read_text(bundled_harness(name), "harness", _BUNDLED_LIMIT_MB), facts["rejects"])
    entry = guessing.entry_point(package, name in _TEXT_FORMATS or not facts) if package else None
    rejects = guessing.rejects(package) if package else []
    if entry is None:
        body = 'raise NotImplementedError("call your parser here, and return its result")'
        return _Harness(_HARNESS.format(imports="", body=body), rejects, calls_parser=False)
    if entry.takes_text:
        rejects.append("UnicodeDecodeError")
    return _Harness(_calling(entry), rejects)


def _quoted_unless(plain: str, text: str) -> str:
    return text if re.fullmatch(plain, text) else json.dumps(text)


def _listed(items: Sequence[str]) -> str:
    return "[" + ", ".join(_quoted_unless(r"[A-Za-z_][\w./]*", item) for item in items) + "]"


def _config(name: str, spec: str, root: Path, package: Path | None, rejects: Sequence[str]) -> str:
    sources = package.relative_to(root).as_posix() if package else "src"
    lines = [
        "subjects:",
        f"  {name}:",
        f"    spec: {_quoted_unless(r'[A-Za-z0-9_./:-]+', spec)}",
        f"    harness: {_HARNESS_FILE}:read",
    ]
    if package and package.parent != root:
        lines.append(f"    pythonpath: [{package.parent.name}]")
    lines += [
        f"    sources: {_listed([sources])}",
        "    # The exceptions that refuse an input on purpose. Any other is a crash.",
        f"    rejects: {_listed(rejects)}",
    ]
    return "\n".join(lines) + "\n"


def starter(root: Path, spec: str | None) -> Starter:
    """`spec` is a bundled format or a file. Without one, the format is guessed."""
    package = guessing.main_package(root)
    if not spec:
        spec = guessing.bundled_format(package) if package else None
    files: dict[Path, str] = {}
    steps = []
    if spec is None:
        name = "parser"
        spec = _SPEC_FILE
        files[root / spec] = _SPEC
        steps.append(f"Describe your format in {spec}, or name a bundled one: {BUILTIN}{', '.join(bundled_names())}.")
    elif spec.endswith(".fan") or (root / spec).is_file():
        read_text(root / spec, "spec", _SPEC_LIMIT_MB)  # Refuses one that cannot be read.
        name = re.sub(r"\W+", "_", Path(spec).stem)
    else:
        spec = BUILTIN + spec.removeprefix(BUILTIN)
        name = spec_path(spec, root).stem
    harness = _harness(name, spec, package)
    files[root / FILE_NAME] = _config(name, spec, root, package, harness.rejects)
    files[root / _HARNESS_FILE] = harness.text
    if harness.calls_parser:
        first = "Check the harness, `sources` and `rejects`: they are guessed from the code."
    else:
        first = f"Call your parser in {_HARNESS_FILE}: no entry point was found. Check `sources` and `rejects`."
    return Starter(files, [first, *steps, "Then run `compas map build`, and commit all of it, with maps/."])
