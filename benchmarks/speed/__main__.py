"""Measures speed beside the peers, and prints Markdown. It needs Linux and the `bench` extra."""

import argparse
import compileall
import os
import platform
import re
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

from benchmarks.speed import generation, limits, maps, race, runs
from benchmarks.speed.measure import CORES, Section, Setup, python, table
from benchmarks.subjects import NAMES, ROOT

ROWS = {
    "generation": generation.bundled,
    "constrained": generation.constrained,
    "throughput": runs.throughput,
    "faults": race.faults,
    "startup": runs.startup,
    "workers": runs.workers,
    "maps": maps.maps,
    "memory": limits.memory,
    "growth": limits.growth,
    "budget": limits.budget,
}


def _prepare() -> None:
    """Gives every tool its bytecode, as an installation by pip does."""
    os.sched_setaffinity(0, CORES)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ |= {"PYTHONHASHSEED": "0", "FANDANGO_DISABLE_UPDATE_CHECK": "1"}
    compileall.compile_dir(ROOT / "compas_ci", quiet=2)
    python("-c", "import atheris, fandango, pygit2, compas_ci.api, compas_ci.cli.main")


def _machine() -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    return (
        f"{len(CORES)} cores of {processor[0]}, {platform.system()}, Python {platform.python_version()},"
        f" Fandango {version('fandango-fuzzer')}, Atheris {version('atheris')}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} [default: all]")
    parser.add_argument("--formats", nargs="+", choices=NAMES, default=NAMES, metavar="NAME")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of each sample")
    arguments = parser.parse_args()
    if unknown := [row for row in arguments.rows if row not in ROWS]:
        parser.error(f"`{unknown[0]}` is not a row; choose from {', '.join(ROWS)}")
    if not 0 < arguments.scale <= 1000:
        parser.error("--scale must be above 0, and at most 1000")
    _prepare()
    sections, began, has_failed = list[Section](), time.monotonic(), False
    for row in arguments.rows or ROWS:
        print(f"{time.monotonic() - began:4.0f} s: {row}", file=sys.stderr)
        with tempfile.TemporaryDirectory(prefix="compas-speed-") as folder:
            try:
                sections += ROWS[row](Setup(arguments.formats, arguments.scale, Path(folder)))
            except Exception as error:  # The other rows took minutes, and are still worth printing.
                print(f"{row}: {type(error).__name__}: {error}", file=sys.stderr)
                sections.append(Section([(row, "-", "could not be measured", False)], "", ""))
                has_failed = True
    print(f"Measured in {time.monotonic() - began:.0f} s on {_machine()}.\n")
    verdicts = [(*cells, "yes" if holds else "**no**") for one in sections for *cells, holds in one.verdicts]
    print(table(["what", "target", "measured", "holds"], verdicts))
    for section in sections:
        if section.details:
            print(f"\n### {section.title}\n\n{section.details}")
    sys.exit(2 if has_failed else 0)


if __name__ == "__main__":
    main()
