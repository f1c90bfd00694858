"""Do the time and memory of `compas select` grow in proportion to a diff, and to a map?

Each case runs the real command in a process of its own, at one size and at ten times that size.
What the command needs for an empty diff is taken off before the two are compared.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from benchmarks.subjects import ROOT, git
from compas_ci.featuremap.anchor import short
from compas_ci.featuremap.model import VALUES, Entry, FeatureMap, Route, ValueFacts
from compas_ci.featuremap.store import from_bytes, to_text
from compas_ci.files import write_atomically
from compas_ci.languages.python.language import PYTHON

MOST_GROWTH = 15
"""For ten times the size. Quadratic work would show as about 100."""
_CONFIG = "subjects:\n  big:\n    spec: big.fan\n    harness: harness.py:read\n    sources: [big]\n"
# A child's peak memory starts at its parent's, so the parent has to be small.
_METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""
_MODULE = """\
LIMIT = {value}
TABLE_{number} = (1, {value})


def read_{number}(data):
    if len(data) > LIMIT:
        raise ValueError("too long for {number}")
    return data[0] in TABLE_{number}, {value}
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def _select(folder: Path, mode: str, *arguments: str) -> Cost:
    command = [sys.executable, "-m", "compas_ci", "select", "--json", "--config", str(folder), *arguments]
    done = subprocess.run([sys.executable, "-c", _METER, *command], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    output, _, usage = done.stdout.rstrip().rpartition(b"\n")
    assert not done.returncode and json.loads(output)["subjects"][0]["plan"]["mode"] == mode, command
    seconds, peak = map(float, usage.split())
    return Cost(seconds, peak / (1 << (20 if sys.platform == "darwin" else 10)))


def _write_modules(folder: Path, count: int, value: int) -> dict[str, str]:
    """They all have one file name, and one constant's name: the worst case for finding either."""
    modules = {f"big/part{n}/__init__.py": _MODULE.format(number=n, value=value) for n in range(count)}
    for name, text in modules.items():
        write_atomically(folder / name, text)
    return modules


def _repository(folder: Path, count: int, more: FeatureMap | None = None) -> None:
    """So many modules, each with a value of its own in the map."""
    files, values = (dict(more.files), dict(more.values)) if more else ({}, {})
    for number, (name, text) in enumerate(_write_modules(folder, count, 1).items()):
        route = Route(VALUES, (f"part=p{number}",), rate=100)
        values[route.needs[0]] = ValueFacts(1)
        functions = PYTHON.parse(text.encode()).functions
        files[name] = {f: tuple(Entry(short(s), route) for s in body) for f, body in functions.items()}
    write_atomically(folder / "maps/big.json", to_text(FeatureMap("big", "", values, (), 0, files)))
    write_atomically(folder / "compas.yml", _CONFIG)
    write_atomically(folder / "big.fan", '<start> ::= "a"\n')
    write_atomically(folder / "harness.py", "read = len\n")
    git(folder, "init", "--quiet")
    git(folder, "config", "gc.auto", "0")


def _commit(folder: Path) -> None:
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "-m", "base")


def _both_ways(folder: Path, mode: str) -> dict[str, Cost]:
    patch = folder.with_suffix(".diff")
    git(folder, "diff", f"--output={patch}")
    return {"patch": _select(folder, mode, "--diff", str(patch)), "git": _select(folder, mode, "--base", "HEAD")}


def sources(folder: Path, count: int) -> dict[str, Cost]:
    _repository(folder, count)
    _commit(folder)
    _write_modules(folder, count, 2)
    return _both_ways(folder, "slices")


def other_files(folder: Path, count: int) -> dict[str, Cost]:
    """Texts, binaries and changes of mode alone, beside a tenth as many sources."""
    _repository(folder, count // 10)
    paths = [folder / f"other/part{n}/__init__.py" for n in range(count)]
    for path in paths:
        write_atomically(path, "old\n")
    _commit(folder)
    for number, path in enumerate(paths):
        path.write_text(("new\n", "\0", "old\n")[number % 3])
        path.chmod(0o755)
    return _both_ways(folder, "none")


def large_map(path: Path, folder: Path, copies: int) -> dict[str, Cost]:
    found = from_bytes(path.read_bytes(), path.name)

    def renamed(route: Route, copy: int) -> Route:
        """So that no copy can share another's routes."""
        return replace(route, needs=tuple(f"c{copy}{value}" for value in route.needs))

    files = {
        f"copy{copy}/{key}": {f: tuple(replace(e, route=renamed(e.route, copy)) for e in es) for f, es in fs.items()}
        for copy in range(copies)
        for key, fs in found.files.items()
    }
    values = {f"c{copy}{value}": facts for copy in range(copies) for value, facts in found.values.items()}
    _repository(folder, 10, replace(found, files=files, values=values))
    _commit(folder)
    _write_modules(folder, 11, 2)  # The last is new, so its function is looked for in the whole map.
    return {"git": _select(folder, "all", "--base", "HEAD")}


def main() -> int:
    largest = max((ROOT / "maps").glob("*.json"), key=lambda path: path.stat().st_size, default=None)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=500, help="in the smaller diff")
    parser.add_argument("--map", type=Path, default=largest, help="[default: the largest in maps/]")
    given = parser.parse_args()
    cases: dict[str, tuple[Callable[[Path, int], dict[str, Cost]], int]] = {
        "changed sources": (sources, given.files),
        "other changed files": (other_files, given.files),
        f"copies of {given.map.name} ({given.map.stat().st_size // 1000} kB)": (partial(large_map, given.map), 1),
    }
    worst = 0.0
    with tempfile.TemporaryDirectory(prefix="compas-scale-") as scratch:
        _repository(Path(scratch, "empty"), 1)
        idle = min((_select(Path(scratch, "empty"), "none", "--diff", "-") for _ in range(2)), key=lambda c: c.seconds)
        print(f"An empty diff takes {idle.seconds:.2f} s and {idle.megabytes:.0f} MB.\n")
        print("| case | from | CPU seconds | growth | peak MB | growth |\n| --- | --- | --- | --- | --- | --- |")
        for at, (name, (case, size)) in enumerate(cases.items()):
            small, large = (case(Path(scratch, f"case{at}-{count}"), count) for count in (size, 10 * size))
            for way, (one, ten) in {way: (small[way], large[way]) for way in small}.items():
                # The floors keep the noise of a cost near zero from passing for growth.
                time = (ten.seconds - idle.seconds) / max(one.seconds - idle.seconds, 0.1)
                memory = (ten.megabytes - idle.megabytes) / max(one.megabytes - idle.megabytes, 2)
                worst = max(worst, time, memory)
                print(
                    f"| {size:,} → {10 * size:,} {name} | {way} | {one.seconds:.1f} → {ten.seconds:.1f} | {time:.1f}"
                    f" | {one.megabytes:.0f} → {ten.megabytes:.0f} | {memory:.1f} |",
                    flush=True,
                )
    return worst > MOST_GROWTH


if __name__ == "__main__":
    sys.exit(main())
