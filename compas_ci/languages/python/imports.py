"""The packages that a file names in its imports, at whatever depth and in whatever version of the syntax."""

import re
import sys

_IMPORTS = re.compile(
    rb"""(?mx) ^[ \t]* (?:try:[ \t]*)? (?: from[ \t]+(\w+)[\w.]*[ \t]+import\b | import[ \t]+([\w., \t]+) )
    | \b(?:import_module|__import__|find_spec) \( \s* ["'] (\w+)"""
)


def imported_packages(code: bytes) -> set[str]:
    """Outside the standard library. A line of a docstring may add one, so they serve only as candidates."""
    lists = (b"".join(groups).decode() for groups in _IMPORTS.findall(code))
    names = {re.split(r"\W", item.strip())[0] for listed in lists for item in listed.split(",")}
    return {name for name in names if name.isidentifier()} - sys.stdlib_module_names
