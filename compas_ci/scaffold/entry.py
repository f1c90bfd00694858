"""Guessing how a package is called, and how it refuses an input, from its text alone: for when nothing can be tried."""

import re
from dataclasses import dataclass
from pathlib import Path

from compas_ci.languages.python import outline
from compas_ci.languages.python.modules import PACKAGE_FILE, module_name
from compas_ci.languages.python.usage import GAP
from compas_ci.scaffold.drafts import Draft, Form
from compas_ci.scaffold.evidence import Guess
from compas_ci.scaffold.package import files_of
from compas_ci.scaffold.refusals import MOST_REJECTS

_TAKE_CONTENT = ("loads", "parse", "parse_string", "parse_bytes", "decode", "from_bytes")
_TAKE_A_FILE = ("load", "read", "open")
_NAMES_OF_TEXT = ("text", "string", "s", "source", "line")
_NAMES_OF_PATHS = ("path", "filename", "file_name", "filepath", "file_path", "url")
_TEXT_FORMATS = ("toml", "html")


@dataclass(frozen=True)
class EntryPoint:
    module: str
    function: str
    takes_text: Guess[bool] | None
    """None if nothing tells."""
    takes_file: bool

    @property
    def draft(self) -> Draft:
        decodes = bool(self.takes_text and self.takes_text.value)
        form = next(form for form in Form if (form.decodes, form.is_file) == (decodes, self.takes_file))
        return Draft(f"{self.module}.{self.function}({GAP})", (self.module,), form)


def rejects(package: Path) -> Guess[list[str]] | None:
    """The package's own exceptions that derive from no other of its own."""
    public = {
        found.name: (module_name(file, package.parent), found.bases)
        for file in files_of(package)
        for found in outline.classes(file)
        if not found.name.startswith("_")
    }
    roots = [
        f"{module}.{name}"
        for name, (module, bases) in public.items()
        if any(base.endswith(("Error", "Exception")) and base not in public for base in bases)
    ]
    return Guess(roots[:MOST_REJECTS], "the package defines these exceptions") if roots else None


def _takes_text(function: outline.Function, bundled: str | None) -> Guess[bool] | None:
    annotated = f"`{function.argument}` is annotated `{function.hint}`"
    if re.search("bytes|Binary", function.hint):
        return Guess(False, annotated)
    if re.search(r"\bstr\b|Text", function.hint):
        return Guess(True, annotated)
    if function.argument in _NAMES_OF_TEXT:
        return Guess(True, f"its argument is named `{function.argument}`")
    if bundled:
        is_text = bundled in _TEXT_FORMATS
        return Guess(is_text, f"{bundled} is a {'text' if is_text else 'binary'} format")
    return None


def entry_point(package: Path, bundled: str | None) -> Guess[EntryPoint] | None:
    """The function with the likeliest name, nearest to the package's top. `bundled` is the format, if it is one."""
    files = sorted(files_of(package), key=lambda file: (file.name != PACKAGE_FILE, len(file.parts)))
    functions = [(file, function) for file in files for function in outline.functions(file)]
    exports = outline.text(package / PACKAGE_FILE)
    for name in (*_TAKE_CONTENT, *_TAKE_A_FILE):
        for file, function in functions:
            if function.name == name and function.argument not in _NAMES_OF_PATHS:
                home = module_name(file, package.parent)
                module = package.stem if re.search(rf"\b{name}\b", exports) else home
                entry = EntryPoint(module, name, _takes_text(function, bundled), name in _TAKE_A_FILE)
                return Guess(entry, f"`{home}` defines `{name}({function.argument})`, a usual name for one")
    return None
