"""Measures Compás CI on stb_image, libpng, the crate png and Pillow's C.

It needs Debian's clang, libclang-rt-dev, libstb-dev and librust-png-dev. ARCHIVES holds what
`apt-get source --download-only libpng1.6` and `pip download --no-deps --no-binary pillow pillow` leave.
For Pillow, COMPAS_PYTHON must name an interpreter with its build requirements.
"""

import argparse
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from benchmarks.native import kinds, lines, race
from benchmarks.native.subjects import LAYOUTS, Scratch
from benchmarks.speed.measure import CORES, Failed, table


def _measure(options: argparse.Namespace, folder: Path) -> str:
    def scratches(names: Iterable[str]) -> dict[str, Scratch]:
        return {name: Scratch.of(name, options.archives, folder) for name in names if name in options.only}

    if options.what == "kinds":
        chosen = scratches(kinds.CASES).items()
        rows = [row for name, scratch in chosen for row in kinds.rows(name, scratch, options.faults)]
        return table(["subject", "fault", "selected", "findings", "as planted"], rows)
    if options.what == "lines":
        rows = []
        for name, scratch in scratches(race.FAULTS).items():
            for compiler in ("gcc", "clang"):
                os.environ["CC"] = compiler
                rows.append([name, compiler, *lines.agreement(scratch)])
        return table(["subject", "compiler", "recall", "precision"], rows)
    if options.what == "rates":
        return race.rates(scratches(race.FAULTS), folder, options.seconds, options.tools)
    racing = race.Race(folder, options.seed, options.seconds, options.tools)
    for name, scratch in scratches(race.FAULTS).items():
        racing.run(name, scratch, options.faults)
    return racing.summary()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.native", description=__doc__)
    parser.add_argument("what", choices=("kinds", "lines", "race", "rates"))
    parser.add_argument("archives", type=Path, metavar="ARCHIVES")
    parser.add_argument("--only", nargs="+", choices=LAYOUTS, default=list(LAYOUTS))
    parser.add_argument("--tools", nargs="+", choices=race.TITLES, default=list(race.TITLES))
    parser.add_argument("--faults", nargs="+", default=[], help="only these: titles in `kinds`, numbers in `race`")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep repositories, maps and the race's results")
    parser.add_argument("--seconds", type=float, default=20.0)
    parser.add_argument("--seed", type=int, default=0, help="draws other faults")
    options = parser.parse_args()
    os.sched_setaffinity(0, CORES[-1:])
    try:
        with tempfile.TemporaryDirectory() as folder:
            print(_measure(options, (options.keep or Path(folder)).absolute()))
    except (Failed, OSError) as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    main()
