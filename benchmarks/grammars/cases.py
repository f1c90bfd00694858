"""The grammars to measure, taken from clones of their repositories. A seed chooses them."""

import importlib
import pkgutil
import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from random import Random

import abnf.grammars

from benchmarks.fixes.scratch import Clones
from benchmarks.subjects import git
from compas_ci.scaffold.grammars import grammar_files

SEED = 18
COMMITS = {
    "grammars-v4": "aca577d9e3",  # antlr/grammars-v4
    "schemastore": "3b6446ad8a",  # SchemaStore/schemastore
    "toml": "1.0.0",  # toml-lang/toml, in the version that tomllib reads
    "lark": "9bae96161b",  # lark-parser/lark
    "python-hcl2": "e76c9aeaed",  # amplify-education/python-hcl2
    "godot-gdscript-toolkit": "f61a1f3a9f",  # Scony/godot-gdscript-toolkit
    "mappyfile": "faa485b386",  # geographika/mappyfile
    "cel-python": "cbe3d5d1a1",  # cloud-custodian/cel-python
}
_LARK = [
    ("cel-python", "src/celpy/cel.lark"),
    ("godot-gdscript-toolkit", "gdtoolkit/parser/gdscript.lark"),
    ("lark", "examples/advanced/python2.lark"),
    ("lark", "examples/grammars/verilog.lark"),
    ("lark", "lark/grammars/lark.lark"),
    ("lark", "lark/grammars/python.lark"),
    ("mappyfile", "mappyfile/mapfile.lark"),
    ("python-hcl2", "hcl2/hcl2.lark"),
]
_SCHEMAS = "src/schemas/json"


@dataclass(frozen=True)
class Shelf:
    """Files from the clones, written below `folder` as they are asked for."""

    clones: Clones
    folder: Path
    seed: int

    def _names(self, clone: str) -> list[str]:
        return git(self.clones.find(clone), "ls-tree", "-r", "-z", "--name-only", COMMITS[clone]).split("\0")

    def file(self, clone: str, name: str) -> Path:
        path = self.folder / clone / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            show = ["git", "show", f"{COMMITS[clone]}:{name}"]
            path.write_bytes(subprocess.run(show, cwd=self.clones.find(clone), check=True, capture_output=True).stdout)
        return path

    def _chosen(self, pool: Iterable[str], count: int) -> list[str]:
        return sorted(Random(self.seed).sample(sorted(pool), count))

    def antlr_grammar(self, home: str) -> Path:
        """The file that `compas init` would take in this folder."""
        for name in self._names("grammars-v4"):
            if name.endswith(".g4") and name.rpartition("/")[0] == home:
                self.file("grammars-v4", name)
        folder = self.folder / "grammars-v4" / home
        return folder / next(name for name in grammar_files(folder, folder) if "/" not in name)

    def antlr(self) -> list[Path]:
        """Each grammar there has a folder with a `desc.xml`."""
        names = self._names("grammars-v4")
        with_grammar = {name.rpartition("/")[0] for name in names if name.endswith(".g4")}
        homes = {name.removesuffix("/desc.xml") for name in names if name.endswith("/desc.xml")}
        return [self.antlr_grammar(home) for home in self._chosen(homes & with_grammar, 40)]

    def lark(self) -> list[Path]:
        return [self.file(*case) for case in sorted(Random(self.seed).sample(_LARK, 5))]

    def schemas(self) -> list[Path]:
        """Those that they refer to are put beside them."""
        pool = {name for name in self._names("schemastore") if re.fullmatch(rf"{_SCHEMAS}/[^/]+\.json", name)}
        chosen = self._chosen(pool, 10)
        needed = list(chosen)
        for name in needed:
            named = re.findall(r'"\$ref":\s*"(?:[^"#]*/)?([^"#/]+)[#"]', self.file("schemastore", name).read_text())
            needed += sorted(pool.intersection(f"{_SCHEMAS}/{other}" for other in named).difference(needed))
        return [self.file("schemastore", name) for name in chosen]

    def abnf(self) -> list[Path]:
        """TOML's, and nine of the RFCs that the package `abnf` has collected."""
        modules = [found.name for found in pkgutil.iter_modules(abnf.grammars.__path__) if found.name.startswith("rfc")]
        paths = [self.file("toml", "toml.abnf")]
        for module in self._chosen(modules, 9):
            paths.append(self.folder / f"{module}.abnf")
            paths[-1].write_text("".join(_rfc_rules(module).values()))
        return paths


def _rfc_rules(module: str) -> dict[str, str]:
    """The text of each rule, followed by those that the RFC takes from others, as a user would paste them."""
    grammar = importlib.import_module(f"abnf.grammars.{module}").Rule
    texts = grammar.grammar
    rules: dict[str, str] = {}
    for text in re.split(r"(?m)^(?=\s*[\w-]+\s*=)", texts) if isinstance(texts, str) else texts:
        if head := re.match(r"\s*([\w-]+)\s*=", text):
            rules[head[1].lower()] = rules.get(head[1].lower(), "") + text.strip() + "\n"
    needed = list(rules)
    for name, source in getattr(grammar, "_imported_rules", ()):
        origin = type(source).__module__.rpartition(".")[2]
        theirs = _rfc_rules(origin) if origin.startswith("rfc") and origin != module else {}
        is_renamed = name.lower() != source.name.lower()
        if is_renamed or name.lower() in theirs:
            rules[name.lower()] = f"{name} = {source.name}\n" if is_renamed else theirs[name.lower()]
        rules |= {other: text for other, text in theirs.items() if other not in rules}
    for name in needed:
        words = re.findall(r"[\w-]+", re.sub(r'"[^"]*"|<[^>]*>|;.*', "", rules[name].lower()))
        needed += [word for word in dict.fromkeys(words) if word in rules and word not in needed]
    return {name: rules[name] for name in needed}
