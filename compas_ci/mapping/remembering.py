"""The traces behind a map, kept in the cache so that its refresh need not make them all again.

They are filed under the map's text and all else that they depend on, but for the code of `sources`.
"""

import contextlib
import hashlib
import logging
import os
import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from compas_ci.errors import CompasError
from compas_ci.execution.conditions import setup_of
from compas_ci.execution.layout import Layout
from compas_ci.featuremap.evidence import Evidence
from compas_ci.files import cache_folder, write_atomically
from compas_ci.languages.lookup import HARNESS_LANGUAGE
from compas_ci.mapping.observing import Observer
from compas_ci.version import __version__

_LAYOUT = 1
_MOST_KEPT = 3
"""For a subject. The newest map may still wait in its pull request."""
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Memory:
    evidence: Evidence
    sources: dict[str, bytes]
    at_import: set[int]
    refreshes: int = 0
    """How often the evidence has been added to."""


def sources_of(layout: Layout) -> dict[str, bytes]:
    return {key: path.read_bytes() for key, path in layout.files.items()}


def _data_files(layout: Layout) -> Iterator[Path]:
    """Those in the packages of `sources`."""
    packages = {path.parent for path in layout.files.values() if path.name == "__init__.py"}
    for top in sorted(packages - {inner for inner in packages if inner.parent in packages}):
        for folder, names, files in os.walk(top):
            names[:] = sorted(name for name in names if name[0] != "." and name != "__pycache__")
            yield from (Path(folder, file) for file in sorted(files) if not HARNESS_LANGUAGE.owns(file))


def conditions_of(observer: Observer, inputs: int) -> str:
    """A digest. That of the spec is in the map."""
    supply = observer.supply
    layout = observer.points.layout
    subject = layout.subject
    settings = (_LAYOUT, __version__, inputs, setup_of(layout), sorted(layout.files), subject.timeout, subject.memory)
    samples = [(one.name, one.data, one.trust, one.origin) for one in supply.stock.specimens.values()]
    refused = sorted(supply.generator.habits.refused.items()) if supply.has_spec else []
    digest = hashlib.sha256(repr((settings, subject.party, list(supply.model.bit), samples, refused)).encode())
    modules = (Path(file) for _, file in sorted(observer.modules.items()) if os.path.realpath(file) not in layout.keys)
    for path in (*modules, *_data_files(layout)):
        with contextlib.suppress(OSError):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _path(subject: str, conditions: str, map_text: str) -> Path:
    return cache_folder() / "traces" / subject / hashlib.sha256((conditions + map_text).encode()).hexdigest()[:24]


def recall(subject: str, conditions: str, map_text: str) -> Memory | None:
    with contextlib.suppress(Exception):  # Whatever is wrong with the cache, all is traced again.
        memory: Memory = pickle.loads(_path(subject, conditions, map_text).read_bytes())
        return memory
    _log.info("refresh: tracing all again, since no traces are kept for these samples, settings, files and packages")
    return None


def remember(subject: str, conditions: str, map_text: str, memory: Memory) -> None:
    path = _path(subject, conditions, map_text)
    with contextlib.suppress(CompasError, OSError):
        write_atomically(path, pickle.dumps(memory))
        for old in sorted(path.parent.iterdir(), key=os.path.getmtime)[:-_MOST_KEPT]:
            old.unlink()
