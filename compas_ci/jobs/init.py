"""Setting a repository up: a first config, harness and workflows, from what its code shows."""

import ast
import contextlib
import json
import re
from collections.abc import Sequence
from pathlib import Path

import yaml

from compas_ci.changes.git import Repository
from compas_ci.config import FILE_NAME
from compas_ci.errors import CompasError
from compas_ci.files import read_text, write_atomically
from compas_ci.languages.source import decode_python
from compas_ci.spec.locate import BUILTIN, bundled_harness, bundled_names, spec_path

_NOT_THE_PARSER = re.compile(r"(tests?|testing|docs?|examples?|bench\w*|fuzz\w*|scripts|tools|setup|conftest|noxfile)$")
_ENTRIES = ("loads", "parse", "parse_string", "parse_bytes", "decode", "from_bytes", "load", "read", "open")
_TEXT_FORMATS = ("toml", "html")
_STARTER = """\
# Describe your format here: each alternative and each optional part becomes a feature.
<start> ::= <record>+
<record> ::= <name> "=" <value> "\\n"
<name> ::= r"[a-z]+"
<value> ::= <number> | <word>
<number> ::= "-"? r"[0-9]+"
<word> ::= r"[a-z]+"
"""


def _packages(root: Path) -> list[Path]:
    """The repository's packages, the largest first; failing those, its modules."""
    homes = [home for home in (root / "src", root / "lib", root) if home.is_dir()]
    for pattern in ("*/__init__.py", "*.py"):
        paths = (p.parent if p.name == "__init__.py" else p for home in homes for p in sorted(home.glob(pattern)))
        if found := [p for p in paths if p.stem.isidentifier() and not _NOT_THE_PARSER.match(p.stem)]:
            return sorted(found, key=lambda path: -sum(file.stat().st_size for file in _files(path)))
    return []


def _files(package: Path) -> list[Path]:
    return (
        [package] if package.is_file() else [path for path in sorted(package.glob("**/*.py")) if path.is_file()][:500]
    )


def _facts(name: str) -> dict[str, list[str]]:
    facts: dict[str, list[str]] = yaml.safe_load(read_text(bundled_harness(name).with_name("subject.yml"), "file", 1))
    return facts


def _guess_format(package: Path | None) -> str | None:
    """By the package's name, or else by the word that its code says most."""
    if package is None:
        return None
    names = bundled_names()
    if named := [name for name in names if name in package.stem.lower().replace("self", "")]:
        return named[0]
    text = " ".join(decode_python(file.read_bytes()[:200_000]) for file in _files(package)).lower()
    text = re.sub(r"https?://\S+|\bzip\(", "", text)
    counts = {name: len(re.findall(rf"(?<![a-z]){name}(?![a-z])", text)) for name in names}
    best = max(counts, key=lambda name: counts[name])
    return best if counts[best] >= 5 else None


def _definitions(file: Path) -> Sequence[ast.stmt]:
    with contextlib.suppress(SyntaxError, ValueError, OSError):
        return ast.parse(decode_python(file.read_bytes())).body
    return []


def _module(package: Path, file: Path) -> str:
    return ".".join(file.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")


def _rejects(package: Path) -> list[str]:
    """The package's own exceptions that derive from no other of its own."""
    classes = {
        node.name: (
            f"{_module(package, file)}.{node.name}",
            [ast.unparse(base).rpartition(".")[2] for base in node.bases],
        )
        for file in _files(package)
        for node in _definitions(file)
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    }
    is_error = re.compile(r".*(Error|Exception)$").match
    roots = (name for name, bases in classes.values() if any(is_error(b) and b not in classes for b in bases))
    return list(roots)[:8]


def _positional(function: ast.FunctionDef) -> list[ast.arg]:
    return [*function.args.posonlyargs, *function.args.args]


def _harness(package: Path | None, is_text: bool) -> tuple[str, bool]:
    """The harness's text, and whether it decodes the input."""
    head = '"""Compás CI calls `read` with each input. Return all that was parsed, to be compared."""\n\n'
    files = sorted(_files(package), key=lambda file: (file.name != "__init__.py", len(file.parts))) if package else []
    functions = [
        (file, n) for file in files for n in _definitions(file) if isinstance(n, ast.FunctionDef) and _positional(n)
    ]
    found = next(((f, n) for name in _ENTRIES for f, n in functions if n.name == name), None)
    if not package or not found:
        body = '    raise NotImplementedError("call your parser here, and return its result")\n'
        return f"{head}\ndef read(data: bytes) -> object:\n{body}", False
    file, function = found
    exported = (
        re.search(rf"\b{function.name}\b", decode_python(files[0].read_bytes())) and files[0].name == "__init__.py"
    )
    module, first = package.stem if exported else _module(package, file), _positional(function)[0]
    hint = ast.unparse(first.annotation) if first.annotation else ""
    decodes = "bytes" not in hint and "Binary" not in hint and ("str" in hint or "Text" in hint or is_text)
    argument, imports = "data.decode()" if decodes else "data", ""
    if function.name in ("load", "read", "open"):
        argument, imports = f"io.{'String' if decodes else 'Bytes'}IO({argument})", "import io\n\n"
    body = f"    return {module}.{function.name}({argument})\n"
    return f"{head}{imports}import {module}\n\n\ndef read(data: bytes) -> object:\n{body}", decodes


def _listed(items: Sequence[str]) -> str:
    return "[" + ", ".join(i if re.fullmatch(r"[A-Za-z_][\w./]*", i) else json.dumps(i) for i in items) + "]"


def _config(name: str, spec: str, root: Path, package: Path | None, rejects: Sequence[str]) -> str:
    lines = [
        "subjects:",
        f"  {name}:",
        f"    spec: {spec if re.fullmatch(r'[A-Za-z0-9_./:-]+', spec) else json.dumps(spec)}",
    ]
    lines.append("    harness: fuzz/harness.py:read")
    if package and package.parent != root:
        lines.append(f"    pythonpath: [{package.parent.name}]")
    lines.append(f"    sources: {_listed([package.relative_to(root).as_posix() if package else 'src'])}")
    lines += [
        "    # The exceptions that refuse an input on purpose. Any other is a crash.",
        f"    rejects: {_listed(rejects)}",
    ]
    return "\n".join(lines) + "\n"


def starter_files(root: Path, spec: str | None) -> tuple[dict[Path, str], list[str]]:
    """The config, the harness and perhaps a spec to start from; and what the user should do next."""
    package = next(iter(_packages(root)), None)
    spec = spec or _guess_format(package)
    files, steps = {}, ["Check the harness, `sources` and `rejects`: they are guessed from the code."]
    if spec is None:
        name, spec, files[root / "fuzz/format.fan"] = "parser", "fuzz/format.fan", _STARTER
        steps.append(f"Describe your format in {spec}, or name a bundled one: {BUILTIN}{', '.join(bundled_names())}.")
    elif spec.endswith(".fan") or (root / spec).is_file():
        read_text(root / spec, "spec", 4)
        name = re.sub(r"\W+", "_", Path(spec).stem)
    else:
        name = spec_path(spec := BUILTIN + spec.removeprefix(BUILTIN), root).stem
    facts = _facts(name) if spec.startswith(BUILTIN) else {}
    if package and any(source.partition(".")[0] == package.stem for source in facts.get("sources", ())):
        harness, rejects = read_text(bundled_harness(name), "harness", 1), facts["rejects"]
    else:
        harness, decodes = _harness(package, name in _TEXT_FORMATS or not facts)
        rejects = [*(_rejects(package) if package else []), *(["UnicodeDecodeError"] if decodes else [])]
        if "NotImplementedError" in harness:
            steps[0] = "Call your parser in fuzz/harness.py: no entry point was found. Check `sources` and `rejects`."
    files |= {root / FILE_NAME: _config(name, spec, root, package, rejects), root / "fuzz/harness.py": harness}
    return files, [*steps, "Then run `compas map build`, and commit all of it, with maps/."]


def install_command(root: Path) -> str:
    """What a workflow runs to install the subject's dependencies."""
    if (root / "pyproject.toml").is_file() or (root / "setup.py").is_file():
        return "python -m pip install -e ."
    has_list = (root / "requirements.txt").is_file()
    return "python -m pip install -r requirements.txt" if has_list else "echo 'Install the dependencies here.'"


def top_folder(root: Path) -> Path:
    try:
        return Repository(root).top
    except CompasError:
        return root


def write_missing(files: dict[Path, str]) -> dict[Path, bool]:
    """Returns whether each file was written."""
    written = {path: not path.exists() for path in files}
    for path in (path for path in files if written[path]):
        write_atomically(path, files[path])
    return written
