"""Loading a spec. Fandango takes seconds to read one, so the result is cached by content."""

import contextlib
import hashlib
import os
import pickle
from dataclasses import replace
from pathlib import Path

from compas_ci.errors import CompasError, SpecError
from compas_ci.files import cache_folder, write_atomically
from compas_ci.model.grammar import Grammar
from compas_ci.spec.locate import ReadFile, encoding_warnings, read_spec, spec_path
from compas_ci.spec.notations.kinds import notation_of, split_start
from compas_ci.version import __version__

_CACHE_LAYOUT = 17


def load(reference: str, root: Path = Path()) -> Grammar:
    """The grammar of `builtin:NAME` or of a file in any notation. None of the spec's Python runs."""
    grammar = _cached(reference, root)
    # The cache goes by a file's text, whatever its encoding.
    warnings = [warning for file, _ in grammar.files for warning in encoding_warnings(Path(file))]
    return replace(grammar, warnings=(*warnings, *grammar.warnings)) if warnings else grammar


def _cached(reference: str, root: Path) -> Grammar:
    path = spec_path(reference, root).absolute()
    key = f"{__version__} {_CACHE_LAYOUT} {reference} {path} {os.environ.get('FANDANGO_PATH')}"
    cached = cache_folder() / "specs" / hashlib.sha256(os.fsencode(key)).hexdigest()[:24]
    with contextlib.suppress(Exception):  # Whatever is wrong with the cache, the spec is read again.
        grammar: Grammar = pickle.loads(cached.read_bytes())
        if all(read_spec(Path(file))[1] == digest for file, digest in grammar.files):
            return grammar

    grammar = read_with(reference, root, read_spec)
    with contextlib.suppress(CompasError, RecursionError):
        write_atomically(cached, pickle.dumps(grammar))
    return grammar


def read_with(reference: str, root: Path, read_file: ReadFile) -> Grammar:
    """Past the cache. `read_file` may have other versions of the files than the disk."""
    from compas_ci.spec.limits import check_limits

    path = spec_path(reference, root).absolute()
    try:
        if notation_of(reference):
            from compas_ci.spec.notations.reading import read_notation

            grammar = read_notation(reference, path, split_start(reference)[1], read_file)
        else:
            from compas_ci.spec.reader import read

            grammar = read(reference, path, read_file)
        check_limits(grammar)
    except RecursionError:
        raise SpecError(f"{reference}: its rules or expressions are nested too deeply.") from None
    except OverflowError:
        raise SpecError(f"{reference}: the count of a repetition is far beyond any limit.") from None
    return grammar
