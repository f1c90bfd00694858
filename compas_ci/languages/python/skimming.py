"""What a file's bytes show without parsing them. Each answer may say too much, but not too little."""

import re

from compas_ci.languages.python.facts import DOCSTRING_READERS

_IMPORT = re.compile(rb"(?m)(?:^|[;:\r]|\xef\xbb\xbf)[ \t]*(?:from[ \t]+([^\s.]+)|import[ \t]+((?:\\\r?\n|[^\n#;])+))")


def may_read_docstrings(data: bytes) -> bool:
    return any(name.encode() in data for name in DOCSTRING_READERS)


def may_import(data: bytes) -> set[str]:
    """The top-level modules that it names in an import."""
    listed = b",".join(origin or modules for origin, modules in _IMPORT.findall(data))
    return set(re.findall(r"(?:^|,)[\s\\]*(\w+)", listed.decode("utf-8", "replace")))
