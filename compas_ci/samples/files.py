"""The files that the entries of `tests` and `seeds` stand for, and the libFuzzer dictionaries among or beside them."""

import glob
import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from pathlib import Path

from compas_ci.errors import CompasError
from compas_ci.files import read_bytes

DICTIONARY = ".dict"
_DICTIONARY_LIMIT_MB = 4
_FOREIGN_FOLDERS = ("__pycache__", "node_modules", "site-packages", "compas-out")
_ENTRY = re.compile(rb'(?m)^[ \t]*(?:[\w@]+[ \t]*=[ \t]*)?"(.+)"[ \t\r]*$')
_ESCAPE = re.compile(rb"\\(?:x([0-9a-fA-F]{2})|(.))")


def files_below(folder: Path) -> Iterator[str]:
    """No link to a folder is followed."""
    for home, folders, names in os.walk(folder):
        own = (name for name in folders if name[0] != "." and name not in _FOREIGN_FOLDERS)
        folders[:] = [name for name in own if not os.path.exists(os.path.join(home, name, "pyvenv.cfg"))]
        yield from (os.path.join(home, name) for name in names if name[0] != ".")


def files_of(key: str, entries: Sequence[str], root: Path, place: str) -> list[str]:
    """Sorted, as paths from `root`. An entry is a file, a folder or a glob; `key` is its list's in the config."""
    names: set[str] = set()
    for entry in entries:
        tops = [entry] if (root / entry).exists() else glob.glob(entry, root_dir=root, recursive=True)
        paths = [path for top in tops for path in (files_below(root / top) if (root / top).is_dir() else [root / top])]
        found = [os.path.relpath(path, root) for path in paths if os.path.isfile(path)]
        if not found:
            raise CompasError(f"{place}: `{entry}` in `{key}` matches no file in {root}.")
        names.update(found)
    return sorted(names)


def words_in(dictionary: Path) -> list[bytes]:
    texts = _ENTRY.findall(read_bytes(dictionary, "dictionary", _DICTIONARY_LIMIT_MB).removeprefix(BOM_UTF8))
    return [_ESCAPE.sub(lambda found: found[2] or bytes.fromhex(found[1].decode()), text) for text in texts]


def dictionary_words(entries: Sequence[str], names: Sequence[str], root: Path) -> list[bytes]:
    """`names` are the entries' files."""
    beside = {path for entry in entries for path in (root / entry).parent.glob(f"*{DICTIONARY}") if path.is_file()}
    paths = sorted(beside | {root / name for name in names if name.endswith(DICTIONARY)})
    return [word for path in paths for word in words_in(path)]
