"""The files that `compas init` writes, and where. Nothing is guessed here."""

import math
from collections.abc import Mapping, Sequence

import yaml

from compas_ci.config import Scalar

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
_ON_REJECTS = "# The exceptions that refuse an input on purpose. Any other is a crash."

Setting = str | Sequence[str] | Mapping[str, Sequence[Scalar]]


def config_text(name: str, settings: Mapping[str, Setting]) -> str:
    return subjects_text({name: settings})


def subjects_text(subjects: Mapping[str, Mapping[str, Setting]]) -> str:
    config = {"maps": MAPS_FOLDER, "subjects": {name: dict(settings) for name, settings in subjects.items()}}
    text = yaml.safe_dump(config, default_flow_style=None, sort_keys=False, allow_unicode=True, width=math.inf)
    return text.replace("\n    rejects:", f"\n    {_ON_REJECTS}\n    rejects:")
