"""How small, how valid and how well named reduced findings are, beside picire's delta debugging.

Each fault is an assertion planted in the real parser. Its smallest known trigger is written here from the format's
standard and the parser's code, without the spec or the reducer, and is checked to fail in the same way.
"""

import argparse
import runpy
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import tomllib
import zlib
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import picire
import tomlkit

from benchmarks.subjects import ROOT, git, scratch
from compas_ci.config import Config
from compas_ci.execution.client import Worker
from compas_ci.execution.layout import locate_head
from compas_ci.execution.outcome import CRASH
from compas_ci.execution.runner import Runner
from compas_ci.execution.sides import Pair, Sides
from compas_ci.findings.confirming import Confirmer
from compas_ci.findings.examining import Examiner
from compas_ci.findings.oracles import symptom_of
from compas_ci.findings.symptoms import Candidate, Symptom
from compas_ci.inputs.specs import supply_of
from compas_ci.inputs.supply import Supply
from compas_ci.model.slices import Edit, Recipe, Slice, Step

SIGNATURE = b"\x89PNG\r\n\x1a\n"
FILES = {"toml": ("tomllib/_parser.py", "tomllib/_re.py"), "png": ("PIL/PngImagePlugin.py",)}


@dataclass(frozen=True)
class Planted:
    name: str
    before: str
    """The text of the line that the assertion goes in front of."""
    when: str
    smallest: bytes
    needs: str
    mutated: bool = False
    """Whether it is in an error path, which no valid input takes."""


def chunk(fields: bytes) -> bytes:
    return struct.pack(">I", len(fields) - 4) + fields + struct.pack(">I", zlib.crc32(fields))


def one_pixel(*chunks: bytes, color: int = 0) -> bytes:
    header = b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 8, color, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(bytes(4 if color == 2 else 2), 9)
    return SIGNATURE + b"".join(map(chunk, [header, *chunks, pixels, b"IEND"]))


def one_frame(dispose: int = 0, blend: int = 0) -> tuple[bytes, bytes]:
    return b"acTL" + struct.pack(">II", 1, 0), b"fcTL" + struct.pack(">5I2H2B", 0, 1, 1, 0, 0, 0, 1, dispose, blend)


FAULTS = {
    "toml": (
        Planted("`\\U` escape", "return parse_hex_char(src, pos, 8)", "True",
                b'a="\\U00000000"', "unicode_escape=eight_digits"),
        Planted("trailing comma", 'raise suffixed_err(src, pos, "Unclosed array")\n        pos += 1',
                "src.startswith(']', skip_comments_and_array_ws(src, pos + 1))",
                b"a=[1,]", "array_values.trailing_comma=present"),
        Planted("offset west", 'sign = 1 if sign_str == "+" else -1', "sign_str == '-' and int(hour_str + minute_str)",
                b"a=2000-01-01T00:00:00-01:00", "offset=west"),
        Planted("array in inline table", "nest[key_stem] = value\n        pos = skip_chars(src, pos, TOML_WS)",
                "isinstance(value, list)", b"a={a=[]}",
                "value=array value=inline_table inline_table.inline_pairs=present"),
        Planted("five closing apostrophes", "return pos, result + (delim * 2)", "literal",
                b"a=''''''''", "closing_apostrophes=two_apostrophes"),
        Planted("unclosed inline table", 'raise suffixed_err(src, pos, "Unclosed inline table")', "True",
                b"a={a=1", "value=inline_table inline_table.inline_pairs=present", mutated=True),
    ),
    "png": (
        Planted("animated palette", 'self.im_info["blend"] = s[25]', "self.im_mode == 'P'",
                one_pixel(b"PLTE\0\0\0", *one_frame(), color=3), "animation=animated color=palette"),
        Planted("compressed iTXt", 'if k == b"XML:com.adobe.xmp":', "cf",
                one_pixel(b"iTXta\0\1\0\0\0" + zlib.compress(b"")), "international_form=compressed"),
        Planted("size in metres", "dpi = px * 0.0254, py * 0.0254", "True",
                one_pixel(b"pHYs" + struct.pack(">IIB", 1, 1, 1)), "unit=metre"),
        Planted("RGB colour key", 'self.im_info["transparency"] = i16(s), i16(s, 2), i16(s, 4)', "True",
                one_pixel(b"tRNS" + bytes(6), color=2), "color=truecolor truecolor.rgb_key=present"),
        Planted("dispose and blend", 'self.im_info["blend"] = s[25]', "s[24:26] == bytes([2, 1])",
                one_pixel(*one_frame(2, 1)), "blend=over dispose=previous"),
        Planted("unknown zTXt method", 'msg = f"Unknown compression method {comp_method} in zTXt chunk"', "True",
                SIGNATURE + b"\0\0\0\2zTXt\0\1", "free_chunk=compressed_text", mutated=True),
    ),
}  # fmt: skip


@dataclass(frozen=True)
class Reduced:
    size: int
    valid: bool
    calls: int


@dataclass(frozen=True)
class Trial:
    fault: Planted
    original: int
    ours: Reduced
    features: tuple[str, ...]
    peer: Reduced

    @property
    def is_named(self) -> bool:
        return set(self.features) == set(self.fault.needs.split())


class CountingConfirmer(Confirmer):
    calls = 0

    def shows(self, symptom: Symptom, data: bytes, mask: int) -> bool:
        self.calls += 1
        return super().shows(symptom, data, mask)


def plant(folder: Path, name: str, fault: Planted) -> None:
    """Where `before` has several lines, the assertion goes in front of the last."""
    git(folder, "checkout", "--quiet", "--", "src")
    for path in (folder / "src" / file for file in FILES[name]):
        if (text := path.read_text(encoding="utf-8")).count(fault.before) == 1:
            start = text.rindex("\n", 0, text.index(fault.before) + len(fault.before)) + 1
            indent = text[start:].removesuffix(text[start:].lstrip(" "))
            line = f"{indent}assert not ({fault.when}), 'planted'\n"
            path.write_text(text[:start] + line + text[start:], encoding="utf-8")
            return
    raise SystemExit(f"This release of the {name} parser has no single place for the fault `{fault.name}`.")


def is_valid(name: str, data: bytes) -> bool:
    """By readers that have no planted fault."""
    if name == "png":
        return not subprocess.run(["pngcheck", "-q"], input=data, capture_output=True).returncode
    try:
        tomllib.loads(data.decode())
        tomlkit.parse(data.decode())
    except (ValueError, tomlkit.exceptions.TOMLKitError):
        return False
    return True


def delta_debug(source: Path, name: str, data: bytes) -> tuple[bytes, int]:
    """picire by lines and then by bytes, and its calls. It makes thousands, so this process imports the parser."""
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(source))
    for module in [module for module in sys.modules if module.partition(".")[0] in ("tomllib", "PIL")]:
        del sys.modules[module]
    read = runpy.run_path(str(ROOT / "specs" / name / "harness.py"))["read"]

    @cache
    def fails(shorter: bytes) -> bool:
        try:
            read(shorter)
        except Exception as error:
            return error.args == ("planted",)
        return False

    def by(atoms: list[bytes]) -> bytes:
        def test(kept: list[int], _name: object) -> object:
            return picire.Outcome.FAIL if fails(b"".join(atoms[at] for at in kept)) else picire.Outcome.PASS

        return b"".join(atoms[at] for at in picire.DD(test)(list(range(len(atoms)))))

    return by([bytes([byte]) for byte in by(data.splitlines(keepends=True))]), fails.cache_info().misses


def failing(supply: Supply, confirmer: Confirmer, symptom: Symptom, mutated: bool, seed: int) -> Iterator[Candidate]:
    """Unsliced inputs that show the fault, in the order that they are drawn."""
    for start in range(0, 100_000, 100):
        recipes = [
            Recipe(seed, Slice(), n // 10, (Step(Edit.MUTATE, n),)) if mutated else Recipe(seed, Slice(), n)
            for n in range(start, start + 100)
        ]
        made = supply.make(recipes)
        for one, outcome in zip(made, confirmer.runner.ask_all(supply.cases(made))[0], strict=True):
            if symptom_of(Pair(outcome), confirmer.sides) == symptom:
                yield Candidate(one.recipe.index, symptom, one.recipe, one.data, one.mask, mutated)


def trials(config: Config, supply: Supply, fault: Planted, count: int, seed: int) -> Iterator[Trial]:
    name = supply.subject.name
    plant(config.root, name, fault)
    layout = locate_head(config, supply.subject)
    with Worker(layout, layout, {}) as worker, ProcessPoolExecutor(1) as apart:
        confirmer = CountingConfirmer(Runner([worker], supply.probes), Sides(layout), supply)
        symptom = confirmer.symptom(fault.smallest, 0)
        assert symptom and symptom.kind == CRASH, f"the smallest trigger of `{fault.name}` does not fail"
        assert is_valid(name, fault.smallest) != fault.mutated, fault.name

        def measured(data: bytes, calls: int) -> Reduced:
            assert confirmer.shows(symptom, data, 0)
            return Reduced(len(data), is_valid(name, data), calls)

        for candidate in islice(failing(supply, confirmer, symptom, fault.mutated, seed), count):
            confirmer.calls = 0
            minimal = Examiner(confirmer).reduce(candidate)
            ours = measured(minimal.data, confirmer.calls)
            peer = measured(*apart.submit(delta_debug, config.root / "src", name, candidate.data).result())
            yield Trial(fault, len(candidate.data), ours, minimal.needed, peer)


def row(title: str, group: list[Trial]) -> str:
    def middle(numbers: Iterator[float], form: str = ",.0f") -> str:
        return format(statistics.median(numbers), form)

    def side(pairs: list[tuple[Reduced, Planted]]) -> list[str]:
        valid = [one.valid for one, fault in pairs if not fault.mutated]
        return [
            middle(one.size for one, _ in pairs),
            middle((one.size / len(fault.smallest) for one, fault in pairs), ".2f"),
            f"{sum(valid)}/{len(valid)}" if valid else "–",
            middle(one.calls for one, _ in pairs),
        ]

    cells = [title, middle(t.original for t in group), middle(len(t.fault.smallest) for t in group)]
    cells += [*side([(t.ours, t.fault) for t in group]), f"{sum(t.is_named for t in group)}/{len(group)}"]
    return f"| {' | '.join(cells + side([(t.peer, t.fault) for t in group]))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", choices=list(FAULTS), action="append")
    parser.add_argument("--inputs", type=int, default=3, help="failing inputs to reduce for each fault")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    if "png" in (names := given.format or list(FAULTS)) and not shutil.which("pngcheck"):
        raise SystemExit("pngcheck judges whether a PNG is valid. Install it, or give --format toml.")
    print("| fault | found | smallest | ours | ratio | valid | calls | named | picire | ratio | valid | calls |")
    print("| --- |" + " ---: |" * 11)
    misnamed = []
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            config, every = scratch(name, Path(folder).resolve()), list[Trial]()
            supply = supply_of(config, config.subjects[name])
            for fault in FAULTS[name]:
                every += (group := list(trials(config, supply, fault, given.inputs, given.seed)))
                print(row(f"{name}: {fault.name}{' (mutated)' * fault.mutated}", group), flush=True)
        print(row(f"**{name}, all**", every))
        misnamed += [trial for trial in every if not trial.is_named]
    for trial in misnamed:
        print(f"\n- {trial.fault.name} needs `{trial.fault.needs}`; named `{' '.join(trial.features)}`.", end="")
    print()


if __name__ == "__main__":
    main()
