"""The constants of a file, kept on disk: a run needs those of all sources, and parses no others but the changed."""

import contextlib
import hashlib
import marshal
from collections.abc import Callable, Sequence

from compas_ci.errors import CompasError
from compas_ci.files import cache_folder, write_atomically
from compas_ci.languages.written import Constant
from compas_ci.version import __version__

_LEAST_BYTES = 4096
"""A smaller file is parsed in no time."""


def remembered(data: bytes, is_rust: bool, find: Callable[[], Sequence[Constant]]) -> Sequence[Constant]:
    if len(data) < _LEAST_BYTES:
        return find()
    name = hashlib.sha256(f"{__version__} {is_rust} ".encode() + data).hexdigest()[:24]
    path = cache_folder() / "native" / "constants" / name
    with contextlib.suppress(OSError, EOFError, ValueError, TypeError):
        return list(map(Constant._make, marshal.loads(path.read_bytes())))
    found = find()
    with contextlib.suppress(CompasError):
        write_atomically(path, marshal.dumps(list(map(tuple, found))))
    return found
