"""The files that `compas init` writes, and where. Nothing is guessed here."""

import math
from collections.abc import Mapping, Sequence

import yaml

from compas_ci.config import Scalar
from compas_ci.scaffold.entry import EntryPoint

FOLDER = ".compas"
"""With a dot in its name it is no package, not even a namespace package, and pytest does not look into it."""
HARNESS_FILE = f"{FOLDER}/harness.py"
SPEC_FILE = f"{FOLDER}/format.fan"
MAPS_FOLDER = f"{FOLDER}/maps"
SPEC = """\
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
_ON_REJECTS = "# The exceptions that refuse an input on purpose. Any other is a crash."

Setting = str | Sequence[str] | Mapping[str, Sequence[Scalar]]


def harness_text(entry: EntryPoint | None) -> str:
    if entry is None:
        body = 'raise NotImplementedError("call your parser here, and return its result")'
        return _HARNESS.format(imports="", body=body)
    takes_text = entry.takes_text and entry.takes_text.value
    imports = f"import {entry.module}\n\n"
    argument = "data.decode()" if takes_text else "data"
    if entry.takes_file:
        imports = f"import io\n\n{imports}"
        argument = f"io.StringIO({argument})" if takes_text else f"io.BytesIO({argument})"
    return _HARNESS.format(imports=imports, body=f"return {entry.module}.{entry.function}({argument})")


def config_text(name: str, settings: Mapping[str, Setting]) -> str:
    config = {"maps": MAPS_FOLDER, "subjects": {name: dict(settings)}}
    text = yaml.safe_dump(config, default_flow_style=None, sort_keys=False, allow_unicode=True, width=math.inf)
    return text.replace("\n    rejects:", f"\n    {_ON_REJECTS}\n    rejects:")
