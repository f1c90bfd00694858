"""The compilers, our runtime as they compile it, and the variables that OSS-Fuzz gives to a build."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from compas_ci.errors import CompasError
from compas_ci.files import cache_folder

ADDRESS, UNDEFINED = "address", "undefined"
_RUNTIME = Path(__file__).parent / "runtime"
_USUAL_COMPILERS = ("clang", "gcc", "cc")
"""Build scripts from OSS-Fuzz are written for the first."""
_UNDEFINED_CHECKS = (
    "bool,bounds,builtin,enum,integer-divide-by-zero,return,returns-nonnull-attribute,shift,"
    "signed-integer-overflow,unreachable,vla-bound"
)
"""About OSS-Fuzz's choice, as far as both compilers have it. Many sound parsers fail the others on every input."""
FILLED_STACK = "-ftrivial-auto-var-init=pattern"
"""A variable that is read before it is set then has one value on both sides, whatever ran before."""
_NEVER_OPTIMISE_GCC = "*cc1_options:\n+ -O0\n"
_NEVER_OPTIMISE_CLANG = {"CCC_OVERRIDE_OPTIONS": "#O0"}
"""These win over an `-O2` that a build puts after `$CFLAGS`, as CMake does for a release."""
_COMPARING = ("memcmp", "strcmp", "strncmp", "strcasecmp", "strncasecmp")
_RUST_COVERAGE = ("level=2", "trace-pc", "prune-blocks=0", "trace-compares")


class NoToolchain(CompasError):
    pass


def native_cache() -> Path:
    """Build scripts split `$CFLAGS` at spaces, and the compiler splits a linker's options at commas."""
    folder = cache_folder().resolve() / "native"
    if not re.fullmatch(r"[\w@%+./~-]+", str(folder)):
        raise NoToolchain(f"Native code cannot be built in {folder}. Set COMPAS_CACHE to a folder with a plain name.")
    return folder


def _attempt(*command: str, folder: Path | None = None) -> tuple[bool, str]:
    """Whether it worked, and what it said."""
    try:
        done = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
    except OSError as error:
        return False, f"{command[0]}: {error.strerror}"
    return not done.returncode, done.stdout.decode("utf-8", "replace").strip()


def sanitizing(sanitizers: Sequence[str], is_clang: bool) -> list[str]:
    flags = ["-fsanitize=address"] if ADDRESS in sanitizers else []
    if UNDEFINED in sanitizers:
        # clang's `bounds` has a second check, which would end an overflow with a bare trap before any report.
        checks = _UNDEFINED_CHECKS.replace("bounds", "array-bounds") if is_clang else _UNDEFINED_CHECKS
        flags += [f"-fsanitize={checks}", f"-fno-sanitize-recover={checks}"]
    return flags


@dataclass(frozen=True)
class Toolchain:
    compiler: str
    """As `$CC` has it: it may be several words."""
    version: str
    sanitizers: tuple[str, ...]

    @property
    def is_clang(self) -> bool:
        return "clang" in self.version

    @property
    def folder(self) -> Path:
        """Of the compiled runtime."""
        sources = [file.read_bytes() for file in sorted(_RUNTIME.glob("*.[ch]"))]
        digest = hashlib.sha256(repr((self, sources)).encode()).hexdigest()[:16]
        return native_cache() / "runtimes" / digest

    @property
    def hooks(self) -> Path:
        """Every program and library of a build links it, so that those of `configure` link too."""
        return self.folder / "libcompas_hooks.so"

    @property
    def engine(self) -> Path:
        """Old build scripts ask for `-lFuzzingEngine`."""
        return self.folder / "libFuzzingEngine.a"

    @property
    def _gcc_specs(self) -> Path:
        return self.folder / "unoptimised.specs"

    def _run(self, *arguments: str, folder: Path | None = None) -> tuple[bool, str]:
        return _attempt(*shlex.split(self.compiler), *arguments, folder=folder)

    def compile_runtime(self) -> str:
        """Returns what went wrong, if anything did. Linking the driver proves that the sanitizers are installed."""
        if self.folder.is_dir():
            return ""
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder.parent) as scratch:
            draft = Path(scratch, "draft")
            draft.mkdir()
            (draft / self._gcc_specs.name).write_text(_NEVER_OPTIMISE_GCC)
            Path(scratch, "empty.c").write_text("int LLVMFuzzerTestOneInput(void) { return 0; }\n")
            usual = ("-O2", "-fPIC", "-fasynchronous-unwind-tables", "-w")
            steps = [
                (*usual, "-shared", str(_RUNTIME / "extension.c"), "-o", str(draft / self.hooks.name)),
                (*usual, "-c", str(_RUNTIME / "driver.c"), "-o", "driver.o"),
                (*sanitizing(self.sanitizers, self.is_clang), "empty.c", "driver.o", "-o", "empty"),
            ]
            for step in steps:
                worked, said = self._run(*step, folder=Path(scratch))
                if not worked:
                    return said or "it failed"
            worked, said = _attempt("ar", "rcs", str(draft / self.engine.name), "driver.o", folder=Path(scratch))
            if not worked:
                return said or "ar failed"
            try:
                draft.rename(self.folder)
            except OSError:
                if not self.folder.is_dir():  # Else another run was faster.
                    raise
        return ""

    def _cxx(self) -> str:
        if os.environ.get("CXX"):
            return os.environ["CXX"]
        partners = {"clang": "clang++", "gcc": "g++", "cc": "c++"}
        return re.sub(r"\b(clang|gcc|cc)(?=(-[\d.]+)?$)", lambda found: partners[found[1]], self.compiler)

    @cached_property
    def _can_fill_stack(self) -> bool:
        """gcc can from version 12."""
        return self._run(FILLED_STACK, "-E", "-x", "c", os.devnull)[0]

    def _c_flags(self, is_fuzzer: bool) -> list[str]:
        """Without optimisation, the lines of a block are exactly those that run with it."""
        flags = ["-O0", "-gdwarf-4", "-fno-omit-frame-pointer", *sanitizing(self.sanitizers, self.is_clang)]
        flags += [f"-fno-builtin-{name}" for name in _COMPARING]
        flags += [FILLED_STACK] * self._can_fill_stack
        if self.is_clang:
            flags += ["-gline-tables-only", "-fsanitize-coverage=bb,no-prune,trace-pc,trace-cmp"]
            flags += ["-Wno-unused-command-line-argument"]
        else:
            flags += ["-g1", "-fsanitize-coverage=trace-pc,trace-cmp", f"-specs={self._gcc_specs}"]
        flags += [f"-Wl,--push-state,--no-as-needed,{self.hooks},--pop-state"]
        return flags + ["-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"] * is_fuzzer

    def _rust_flags(self, is_fuzzer: bool) -> list[str]:
        options = ["opt-level=0", "debuginfo=1", "strip=none", "debug-assertions", "overflow-checks"]
        options += ["passes=sancov-module", *(f"llvm-args=-sanitizer-coverage-{name}" for name in _RUST_COVERAGE)]
        if is_fuzzer:  # A panic that unwinds has lost its stack when it gets to us.
            options += ["panic=abort", "force-unwind-tables", f"link-arg={self.engine}"]
        options += [f"link-arg={self.hooks}"]
        return [f"-C{option}" for option in options] + ["--cfg", "fuzzing"] * is_fuzzer

    def variables(self, is_fuzzer: bool) -> dict[str, str]:
        """Of the contract, all but the folders. The user's own flags come first, so that ours win."""

        def after_own(name: str, flags: Sequence[str], joint: str = " ") -> dict[str, str]:
            return {name: joint.join(filter(None, [os.environ.get(name), *flags]))}

        # An extension's `setup.py` may take these for a sign that it is in OSS-Fuzz's own image.
        for_fuzzers = {
            "LIB_FUZZING_ENGINE": str(self.engine),
            "FUZZING_ENGINE": "libfuzzer",
            **after_own("LIBRARY_PATH", [str(self.folder)], os.pathsep),
            # The crate libfuzzer-sys links this in place of its own libFuzzer.
            "CUSTOM_LIBFUZZER_PATH": str(self.engine),
            "CUSTOM_LIBFUZZER_STD_CXX": "none",
        }
        return {
            **(for_fuzzers if is_fuzzer else {}),
            **(_NEVER_OPTIMISE_CLANG if self.is_clang else {}),
            "CC": self.compiler,
            "CXX": self._cxx(),
            **after_own("CFLAGS", self._c_flags(is_fuzzer)),
            **after_own("CXXFLAGS", self._c_flags(is_fuzzer)),
            **after_own("RUSTFLAGS", self._rust_flags(is_fuzzer)),
            "SANITIZER": self.sanitizers[0] if self.sanitizers else "none",
            "ARCHITECTURE": os.uname().machine,
            "ASAN_OPTIONS": "detect_leaks=0:verify_asan_link_order=0",
        }

    @cached_property
    def preloads(self) -> list[str]:
        """What an interpreter must load at its start, before it can import an instrumented module."""
        if self.is_clang:  # Its library for addresses holds the other too.
            kind = "asan" if ADDRESS in self.sanitizers else "ubsan_standalone"
            choices = [f"libclang_rt.{kind}-{os.uname().machine}.so", f"libclang_rt.{kind}.so"] * bool(self.sanitizers)
        else:
            choices = ["libasan.so"] * (ADDRESS in self.sanitizers)
        # AddressSanitizer wraps `throw`, and must find the real one when it starts.
        choices += ["libstdc++.so"] * (ADDRESS in self.sanitizers)
        found = (self._run(f"-print-file-name={name}")[1] for name in choices)
        return [str(self.hooks), *(os.path.realpath(path) for path in found if os.path.isabs(path))]


@cache
def rust_version() -> str:
    return _attempt("rustc", "--version")[1]


def toolchain(sanitizers: Sequence[str]) -> Toolchain:
    """With `$CC`, or else the first usual compiler that has these sanitizers. Raises `NoToolchain`."""
    if sys.platform != "linux":
        raise NoToolchain("Native code can be traced on Linux only.")
    problems = []
    for compiler in [os.environ["CC"]] if os.environ.get("CC") else filter(shutil.which, _USUAL_COMPILERS):
        worked, said = _attempt(*shlex.split(compiler), "--version")
        found = Toolchain(compiler, said.partition("\n")[0], tuple(sanitizers))
        try:
            problem = found.compile_runtime() if worked else said
        except OSError as error:
            raise NoToolchain(f"Cannot write to {native_cache()}: {error.strerror}.") from None
        if not problem:
            return found
        problems.append(f"`{compiler}` cannot build a fuzzer:\n{problem[-600:]}")
    if not problems:
        raise NoToolchain("Native code needs a C compiler, and there is no clang, gcc or cc. Install one, or set CC.")
    hint = "\nInstall the sanitizers' libraries, or set `sanitizers: []`." if sanitizers else ""
    raise NoToolchain("\n".join(problems) + hint)
