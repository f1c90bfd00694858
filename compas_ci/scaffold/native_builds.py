"""Guessing the command that builds a libFuzzer harness, and the name of the program that it leaves in $OUT."""

import re
import shlex
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from compas_ci.files import decode
from compas_ci.scaffold.evidence import Guess
from compas_ci.scaffold.native_tree import NativeTree

_LITE_SCRIPT = ".clusterfuzzlite/build.sh"
_ENGINE = re.compile(rb"LIB_FUZZING_ENGINE|-lFuzzingEngine")
_OUTPUT = re.compile(r"""\$\{?OUT\}?["']?/(\w[\w+-]*)(?![\w.$+-])""")
_CPP_UNITS = (".cc", ".cpp", ".cxx", ".c++")


@dataclass(frozen=True)
class Build:
    fuzzer: str
    command: str


def _plain_name(harness: str) -> str:
    return re.sub(r"[^\w+-]|^\W", "_", PurePosixPath(harness).stem)


def _scripted(tree: NativeTree, harness: str) -> Guess[Build] | None:
    """A script may also build its harnesses in a loop, or through `make`, and so name none of them."""
    scripts = [name for name in tree.names if name.endswith(".sh") and _ENGINE.search(tree.text(name))]
    script = _LITE_SCRIPT if _LITE_SCRIPT in tree.names else next(iter(scripts), None)
    if not script:
        return None
    text = decode(tree.text(script)).replace("\r", "").replace("\\\n", " ")
    stem = _plain_name(harness)
    commands = [line for line in text.splitlines() if not line.lstrip().startswith("#")]
    own = [name for line in commands if re.search(rf"\b{re.escape(stem)}\.", line) for name in _OUTPUT.findall(line)]
    named = _OUTPUT.findall("\n".join(commands))
    is_only = len(tree.harnesses) == len(set(named)) == 1
    fuzzer = next(iter(own), named[0] if is_only else stem)
    why = "ClusterFuzzLite builds with it" if script == _LITE_SCRIPT else "it links a fuzzing engine"
    return Guess(Build(fuzzer, f"bash -eu {shlex.quote(script)}"), why)


def _by_cargo(tree: NativeTree, harness: str) -> Guess[Build]:
    """`cargo fuzz` needs a nightly compiler. With `--target`, build scripts and macros are not instrumented."""
    path = PurePosixPath(harness)
    manifests = (folder / "Cargo.toml" for folder in path.parents)
    manifest = next((one for one in manifests if str(one) in tree.names), PurePosixPath("Cargo.toml"))
    name = _plain_name(harness)
    with suppress(tomllib.TOMLDecodeError, KeyError, TypeError, StopIteration):
        programs = tomllib.loads(decode(tree.text(str(manifest))))["bin"]
        name = _plain_name(next(one["name"] for one in programs if manifest.parent / one["path"] == path))
    cargo = f"cargo build --manifest-path {shlex.quote(str(manifest))} --bin {name} --target $host --target-dir $WORK"
    command = f"host=$(rustc -vV | sed -n 's/^host: //p') && {cargo} && cp $WORK/$host/debug/{name} $OUT/"
    return Guess(Build(name, command), f"{manifest} describes the harness")


def _spelt(tree: NativeTree, units: list[str]) -> list[str]:
    """A whole folder's are a pattern, so that a new file needs no new command."""
    words = []
    for unit in map(PurePosixPath, units):
        alike = {name for name in tree.names if PurePosixPath(name).with_stem(unit.stem) == unit}
        folder = "" if unit.parent.name == "" else f"{shlex.quote(str(unit.parent))}/"
        words.append(f"{folder}*{unit.suffix}" if alike <= set(units) else shlex.quote(str(unit)))
    return list(dict.fromkeys(words))


def _by_compiler(tree: NativeTree, harness: str) -> Guess[Build]:
    included = tree.included([harness, *tree.parser])
    units = [name for name in tree.parser if name not in included]
    in_c = _spelt(tree, [name for name in units if name.endswith(".c")])
    in_cpp = _spelt(tree, [name for name in units if name.endswith(_CPP_UNITS)])
    (in_c if harness.endswith(".c") else in_cpp).insert(0, shlex.quote(harness))
    words = ["$CXX $CXXFLAGS" if in_cpp else "$CC $CFLAGS"]
    words += [f"-I{shlex.quote(folder)}" for folder in sorted(set(included.values()))]
    words += [*in_cpp, "-x c", *in_c, "-x none"] if in_c and in_cpp else [*in_cpp, *in_c]
    fuzzer = _plain_name(harness)
    words.append(f"$LIB_FUZZING_ENGINE -lm -o $OUT/{fuzzer}")
    return Guess(Build(fuzzer, " ".join(words)), "no script here builds a fuzzer. Add the libraries that it needs")


def build_of(tree: NativeTree, harness: str) -> Guess[Build]:
    if harness.endswith(".rs"):
        return _by_cargo(tree, harness)
    return _scripted(tree, harness) or _by_compiler(tree, harness)
