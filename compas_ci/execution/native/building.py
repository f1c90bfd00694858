"""Building one side of a subject with native code, by OSS-Fuzz's contract."""

import logging
import os
import re
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from compas_ci.config import SANITIZERS, Config, Subject
from compas_ci.errors import CompasError
from compas_ci.execution.layout import Layout, locate
from compas_ci.execution.native.lines import code_lines
from compas_ci.execution.native.products import Products
from compas_ci.execution.native.staging import Tree, builds_folder, claimed, ignored_files, link_sources
from compas_ci.execution.native.toolchain import NoToolchain, Toolchain, rust_version, toolchain
from compas_ci.execution.shell import BuildFailure, build
from compas_ci.languages.compiled.skimming import is_fuzz_target
from compas_ci.languages.lookup import is_compiled

_DRIVER_MARK = b"COMPAS_DRIVER_DESCRIPTORS"
_MISSING = re.compile(r".*(?:No such file|not found|does not exist|No rule to make).*")
_log = logging.getLogger(__name__)


def toolchain_of(unbuilt: Layout) -> Toolchain | None:
    """None for a subject whose build is run plainly: a command, pure Python, or an extension that cannot be traced."""
    subject = unbuilt.subject
    compiled = [key for key in unbuilt.files if is_compiled(key)]
    if not subject.fuzzer and not (subject.harness and subject.build and (compiled or subject.sanitizers)):
        return None
    is_rust = bool(compiled) and all(key.endswith(".rs") for key in compiled)  # Stable Rust has no sanitizers.
    usual = () if is_rust else SANITIZERS
    try:
        return toolchain(usual if subject.sanitizers is None else subject.sanitizers)
    except NoToolchain as error:
        if subject.fuzzer or subject.sanitizers:
            raise CompasError(f"{subject.name}: {error}") from None
        _log.warning("%s: its compiled code is not traced. %s", subject.name, error)
        return None


def _scripts(subject: Subject, tree: Tree) -> list[str]:
    """The shell scripts that `build` names, from the top."""
    words = re.findall(r"""[^\s"';&|<>()=]+\.(?:ba)?sh\b""", subject.build)
    return [name for word in words if (name := os.path.normpath(os.path.join(tree.prefix, word))) in tree.files]


def _check_fuzzer(subject: Subject, out: Path) -> None:
    program = out / subject.fuzzer
    if not program.is_file():
        there = ", ".join(sorted(os.listdir(out))[:10]) or "nothing"
        raise BuildFailure(subject, f"left no `{subject.fuzzer}` in $OUT, which has {there}", "")
    if _DRIVER_MARK not in program.read_bytes():
        problem = f"did not link `{subject.fuzzer}` with $LIB_FUZZING_ENGINE"
        raise BuildFailure(subject, problem, "It must have no `main` of its own, and no `-fsanitize=fuzzer`.")


def _run_build(subject: Subject, python: str, tree: Tree, products: Products, variables: dict[str, str]) -> None:
    folders = {"SRC": products.top.parent, "OUT": products.out, "WORK": products.folder / "work"}
    for folder in folders.values():
        folder.mkdir(parents=True)
    tree.copy_to(products.top)
    link_sources(products.top, subject.name, [products.top / name for name in _scripts(subject, tree)])
    paths = {name: str(folder) for name, folder in folders.items()}
    build(subject, products.top / tree.prefix, python, variables | paths, shorten=f"{products.top}/")
    if subject.fuzzer:
        _check_fuzzer(subject, products.out)
    for name, path in tree.files.items():  # A script may patch sources, but the map and the change are of ours.
        copy = products.top / name
        if is_compiled(name) and not path.is_symlink() and not copy.is_symlink():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.unlink(missing_ok=True)
            shutil.copyfile(path, copy)


def _built(unbuilt: Layout, tree: Tree, chosen: Toolchain, is_stored: Callable[[str], bool]) -> Layout:
    """Raises `BuildFailure`."""
    subject = unbuilt.subject
    needed = {name: path for name, path in tree.files.items() if not is_stored(os.path.relpath(name, tree.prefix))}
    tree = replace(tree, files=needed)
    variables = chosen.variables(is_fuzzer=bool(subject.fuzzer))
    has_rust = any(name.endswith(".rs") for name in tree.files)
    python = os.path.realpath(unbuilt.python) if subject.harness else ""
    try:
        digest = tree.digest(subject.build, subject.fuzzer, variables, python, has_rust and rust_version())
        folder = builds_folder() / digest
        products = Products(folder, folder / "src" / (tree.top.name or "project"), chosen, is_stored)
        with claimed(folder) as is_due:
            _log.info("%s: %s %s", subject.name, "building in" if is_due else "already built in", folder)
            if is_due:
                _run_build(subject, unbuilt.python, tree, products, variables)
    except OSError as error:
        raise CompasError(f"{subject.name}: cannot copy {error.filename} for the build: {error.strerror}.") from None
    root = Path(os.path.normpath(products.top / tree.prefix))
    layout = replace(locate(subject, unbuilt.python, root, unbuilt.head), products=products)
    if subject.fuzzer:
        code_lines(layout)  # Reading them takes a second or more, once. They are then kept with the build.
    return layout


def _missed(failure: BuildFailure, tree: Tree) -> list[str]:
    """The files that a build did not find because git ignores them."""
    words = {word for line in _MISSING.findall(str(failure)) for word in re.findall(r"[\w.+-]+", line)}
    return [name for name in ignored_files(tree.top) if os.path.basename(name) in words and name not in tree.files]


def native_head(config: Config, unbuilt: Layout, chosen: Toolchain) -> Layout:
    tree = Tree.checked_out(config.root)
    for path in unbuilt.files.values() if unbuilt.subject.fuzzer else ():
        if not path.is_relative_to(tree.top):
            raise CompasError(f"{unbuilt.subject.place}: {path} is in `sources`, but outside {tree.top}.")
    try:
        return _built(unbuilt, tree, chosen, config.stores)
    except BuildFailure as failure:
        if missed := _missed(failure, tree):
            advice = (
                f"The build runs in a copy without {missed[0]}, which git ignores. Commit it, or have `build` make it."
            )
            raise CompasError(f"{failure}\n{advice}") from None
        raise


def _heads_harness(head: Layout, top: Path, tree: Tree) -> dict[str, Path]:
    """The files of the head's copy in `top` that the base needs to run the head's harness."""
    ours = Tree.checked_out(head.head)
    folders = {os.path.dirname(name) for name in _scripts(head.subject, ours) if name not in tree.files}
    found = {}
    for name, path in ours.files.items():
        theirs = tree.files.get(name)
        if not theirs and os.path.dirname(name) in folders and os.path.realpath(top / name) not in head.keys:
            found[name] = path
        elif is_compiled(name) and path.is_file() and os.path.realpath(top / name) not in head.keys:
            text = path.read_bytes()
            if is_fuzz_target(text) and not (theirs and theirs.is_file() and theirs.read_bytes() == text):
                found[name] = path
    return found


def native_base(head: Layout, subject: Subject, top: Path, root: Path) -> Layout:
    """With the head's harness if that builds there, else with its own. Raises `BuildFailure`."""
    assert head.products
    products = head.products
    unbuilt = Layout(subject, head.python, root, head.head)
    tree = Tree.exported(top, root)
    harness = _heads_harness(head, products.top, tree) if subject.fuzzer else {}
    has_own_harness = False
    try:
        base = _built(unbuilt, tree.adding(harness), products.toolchain, products.is_stored)
    except BuildFailure:
        if not harness:
            raise
        base = _built(unbuilt, tree, products.toolchain, products.is_stored)
        has_own_harness = True
    assert base.products
    return replace(base, products=replace(base.products, is_head=False, has_own_harness=has_own_harness))
