"""What a map depends on besides the code and the spec: the harness, some settings, and the packages at hand.

No version is recorded, so that an update which changes no behaviour changes no line of a map.
"""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from compas_ci.execution.layout import Layout, locate
from compas_ci.languages.lookup import HARNESS_LANGUAGE
from compas_ci.languages.python.imports import imported_packages

_MOST_ASKED = 12
"""Asking the interpreter for a package takes a process."""


def _harness_code(layout: Layout) -> object:
    """Without comments and layout. A harness among the sources is code that the map itself knows."""
    text = layout.harness_text()
    if text is None or layout.harness_file() in layout.files.values():
        return None
    try:
        statements = HARNESS_LANGUAGE.parse(text).statements
    except SyntaxError:
        return text
    return [(one.fingerprint, one.arm, one.parent and one.parent.number) for one in statements]


def setup_of(layout: Layout) -> dict[str, str]:
    """A digest for each key of the config that decides where inputs get."""
    subject = layout.subject
    parts = {
        "harness": (subject.harness.rpartition(":")[2], _harness_code(layout)),
        "options": sorted((name, sorted(settings.items())) for name, settings in subject.options.items()),
        "rejects": sorted(set(subject.rejects)),
    }
    for function in subject.companions.values():
        parts["harness"] = (parts["harness"], function.rpartition(":")[2])
    return {key: hashlib.sha256(repr(part).encode()).hexdigest()[:8] for key, part in parts.items()}


def changed_setup(recorded: Mapping[str, str], layout: Layout) -> tuple[str, ...]:
    """The keys that differ from a map's. Of those that it did not record, none does."""
    return tuple(key for key, digest in setup_of(layout).items() if recorded.get(key, digest) != digest)


def named_packages(layout: Layout, keys: Collection[str]) -> set[str]:
    """The other packages that the harness and these source files import."""
    texts = [layout.harness_text() or b"", *(layout.files[key].read_bytes() for key in keys)]
    own = {name.partition(".")[0] for name in layout.modules}
    return set[str]().union(*map(imported_packages, texts)) - own - {"atheris"}  # That has a stand-in.


def used_packages(layout: Layout, modules: Mapping[str, str]) -> tuple[str, ...]:
    """Those of a worker's `modules`. What they import in turn comes and goes with their versions, and is left out."""
    named = named_packages(layout, layout.files)
    harness = layout.harness_file()
    folders = [layout.root, harness.parent] if harness else [layout.root]
    beside = {Path(file).stem for file in modules.values() if Path(file).parent in folders}
    return tuple(sorted(named & {name.partition(".")[0] for name in modules} - beside))


def missing_packages(layout: Layout, names: Collection[str]) -> tuple[str, ...]:
    """Those that the subject's interpreter cannot import."""
    asked = tuple(name for name in names if name.isidentifier())[:_MOST_ASKED]
    return tuple(locate(replace(layout.subject, sources=asked), layout.python, layout.root).missing)
