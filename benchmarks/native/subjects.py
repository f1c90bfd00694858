"""Scratch repositories of native parsers, from Debian's packages and from source archives."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from benchmarks.speed.measure import Failed
from benchmarks.subjects import ROOT, git
from compas_ci.config import load_config
from compas_ci.execution.building import built_head
from compas_ci.execution.layout import Layout
from compas_ci.model.result import SubjectResult, read_result

HARNESSES = Path(__file__).parent / "harnesses"
SPEC, SEEDS = "spec", "seeds"
SEED_COUNT = 20
_INPUTS_OF_A_MAP, _INPUTS_OF_A_SLOW_MAP = 3000, 500
_DIFFERENCES = ["crash", "hang", "rejected", "accepted", "changed"]
_STB = Path("/usr/include/stb/stb_image.h")
_CRATES = Path("/usr/share/cargo/registry")
_LIBPNG_UNITS = "png pngerror pngget pngmem pngread pngrio pngrtran pngrutil pngset pngtrans"
_LIBPNG_OFF = re.compile(
    "WRITE|SAVE_INT|SIMPLIFIED|PROGRESSIVE|READ_(QUANTIZE|BACKGROUND|ALPHA_MODE|RGB_TO_GRAY|GAMMA)"
)
"""What the harness never asks for, and would only make each build longer."""
_CARGO = """\
[package]
name = "read"
version = "0.0.0"
edition = "2021"

[[bin]]
name = "read"
path = "read.rs"

[dependencies]
png = { path = "png" }
"""
_DEBIANS_CRATES = f'[source.crates-io]\nreplace-with = "debian"\n\n[source.debian]\ndirectory = "{_CRATES}"\n'
_PILLOW_OFF = ("tiff", "freetype", "raqm", "lcms", "webp", "jpeg2000", "imagequant", "xcb", "avif", "jpeg")

Settings = dict[str, Any]


def _unpacked(archives: Path, pattern: str, target: Path) -> None:
    archive = max(archives.glob(pattern), default=None)
    if not archive:
        raise Failed(f"{archives} has no {pattern}")
    with tempfile.TemporaryDirectory() as folder:
        shutil.unpack_archive(archive, folder, filter="data")
        shutil.move(next(Path(folder).iterdir()), target)


def _installed(path: Path | None, package: str) -> Path:
    if not path or not path.exists():
        raise Failed(f"Install Debian's {package}")
    return path


def _with_harness(root: Path, name: str, units: str, libraries: str) -> Settings:
    shutil.copy(HARNESSES / name, root / "read.c")
    shutil.copy(HARNESSES / "show.h", root)
    build = f"$CC $CFLAGS -w -Isrc read.c {units} $LIB_FUZZING_ENGINE {libraries} -o $OUT/read"
    return {"spec": "builtin:png", "fuzzer": "read", "build": build, "sources": ["src"]}


def _stb(root: Path, _archives: Path) -> Settings:
    (root / "src").mkdir()
    shutil.copy(_installed(_STB, "libstb-dev"), root / "src")
    return _with_harness(root, "stb.c", "", "-lm")


def _stb_for_jpeg(root: Path, archives: Path) -> Settings:
    return _stb(root, archives) | {"spec": "builtin:jpeg"}


def _libpng(root: Path, archives: Path) -> Settings:
    """Its reader alone."""
    (root / "src").mkdir()
    with tempfile.TemporaryDirectory() as folder:
        whole = Path(folder, "libpng")
        _unpacked(archives, "libpng*.orig.tar.*", whole)
        for path in (*whole.glob("*.h"), *(whole / f"{unit}.c" for unit in _LIBPNG_UNITS.split())):
            shutil.copy(path, root / "src")
        settings = (whole / "scripts/pnglibconf.h.prebuilt").read_text().splitlines(keepends=True)
    (root / "src/pnglibconf.h").write_text("".join(line for line in settings if not _LIBPNG_OFF.search(line)))
    return _with_harness(root, "libpng.c", "src/*.c", "-lz -lm")


def _rust(root: Path, _archives: Path) -> Settings:
    shutil.copytree(_installed(max(_CRATES.glob("png-*"), default=None), "librust-png-dev"), root / "png")
    shutil.copy(HARNESSES / "png.rs", root / "read.rs")
    (root / "Cargo.toml").write_text(_CARGO)
    (root / ".cargo").mkdir()
    (root / ".cargo/config.toml").write_text(_DEBIANS_CRATES)
    host = "$(rustc -vV | sed -n 's/^host: //p')"
    build = f"cargo build --offline --target {host} --target-dir $WORK && cp $WORK/*/debug/read $OUT/"
    return {"spec": "builtin:png", "fuzzer": "read", "build": build, "sources": ["png/src"]}


def _pillow(root: Path, archives: Path) -> Settings:
    root.rmdir()
    _unpacked(archives, "pillow-*.tar.gz", root)
    shutil.rmtree(root / "Tests")
    settings = yaml.safe_load((ROOT / "compas.yml").read_text(encoding="utf-8"))["subjects"]["gif"]
    off = " ".join(f"--disable-{library}" for library in _PILLOW_OFF)
    own = {"spec": "builtin:gif", "harness": "builtin:gif", "pythonpath": ["src"]}
    sources = ["src/PIL/GifImagePlugin.py", "src/PIL/ImageFile.py", "src/libImaging/GifDecode.c", "src/decode.c"]
    return {**settings, **own, "build": f"python setup.py build_clib build_ext --inplace {off}", "sources": sources}


LAYOUTS: dict[str, Callable[[Path, Path], Settings]] = {
    "stb-png": _stb,
    "stb-jpeg": _stb_for_jpeg,
    "libpng": _libpng,
    "rust": _rust,
    "pillow": _pillow,
}


@dataclass(frozen=True)
class Edit:
    file: str
    old: str
    new: str
    after: str = ""
    """The first `old` behind this text is replaced."""


@dataclass(frozen=True)
class Scratch:
    root: Path

    @classmethod
    def of(cls, name: str, archives: Path, folder: Path) -> "Scratch":
        """One that the folder holds already is used again. Its subjects are `SPEC`, and `SEEDS` without the spec."""
        scratch = cls(folder / name)
        if not (scratch.root / ".git").is_dir():
            shutil.rmtree(scratch.root, ignore_errors=True)
            scratch.root.mkdir(parents=True)
            settings = LAYOUTS[name](scratch.root, archives) | {"tests": [scratch.seeds.name]}
            scratch.compas("generate", settings["spec"], "-n", SEED_COUNT, "-d", scratch.seeds)
            (scratch.seeds / "labels.jsonl").unlink()
            without_spec = {key: value for key, value in settings.items() if key != "spec"}
            config = {"subjects": {SPEC: settings, SEEDS: without_spec}, "fail-on": _DIFFERENCES}
            (scratch.root / "compas.yml").write_text(yaml.safe_dump(config))
            git(scratch.root, "init", "--quiet")
            scratch.commit()
        scratch.plant()
        return scratch

    @property
    def seeds(self) -> Path:
        return self.root / "seeds"

    def mapped(self, *subjects: str) -> "Scratch":
        inputs = _INPUTS_OF_A_SLOW_MAP if self.root.name in ("rust", "pillow") else _INPUTS_OF_A_MAP
        for subject in subjects:
            if not (self.root / "maps" / f"{subject}.json").exists():
                self.compas("map", "build", subject, "--jobs", 1, "--inputs", inputs)
                self.commit()
        return self

    def commit(self) -> None:
        git(self.root, "add", "--all")
        git(self.root, "commit", "--quiet", "--allow-empty", "-m", "base")

    def plant(self, *edits: Edit) -> None:
        """In place of those that were planted before."""
        git(self.root, "checkout", "--quiet", "HEAD", ".")
        for edit in edits:
            path = self.root / edit.file
            text = path.read_text(encoding="utf-8")
            at = text.find(edit.old, text.find(edit.after) + len(edit.after))
            if at < 0 or edit.after not in text:
                raise Failed(f"{edit.file} has no `{edit.old}` behind `{edit.after[-60:]}`")
            path.write_text(text[:at] + edit.new + text[at + len(edit.old) :], encoding="utf-8")

    def compas(self, *arguments: object) -> str:
        command = [sys.executable, "-m", "compas_ci", *map(str, arguments)]
        process = subprocess.run(command, cwd=self.root, capture_output=True, text=True, errors="replace")
        if process.returncode not in (0, 1):
            raise Failed(f"`compas {arguments[0]}` ended with {process.returncode}: {process.stderr[-2000:]}")
        return process.stdout

    def features(self) -> list[str]:
        (subject,) = json.loads(self.compas("select", SPEC, "--base", "HEAD", "--json"))["subjects"]
        return list(subject["plan"]["features"])

    def run(self, subject: str, *arguments: object) -> SubjectResult:
        with tempfile.TemporaryDirectory() as out:
            self.compas("run", subject, "--base", "HEAD", "--jobs", 1, "--out", out, *arguments)
            return read_result(Path(out)).subjects[0]

    def built(self) -> Layout:
        """A later run finds this build in the cache."""
        config = load_config(self.root)
        return built_head(config, config.subjects[SPEC])
