"""Takes real fixes back, and counts those that Compás CI, Atheris and a replay of the tests' inputs find.

MIRRORS holds clones named cbor2, dnspython, markdown-it-py, pyyaml, tinycss2 and css-parsing-tests (the submodule
of tinycss2). For `--bundled` it holds pypdf, pillow, mutagen and pyelftools, and Pillow's releases from 11.3.0
to 13.0.0, each put into a folder such as pillow-12.0.0 by `pip install --target`.
Only pure Python and tests are exported from them, and nothing is built. Each case has one core.
"""

import argparse
import sys
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path

from benchmarks.fixes import tools
from benchmarks.fixes.bundled_cases import READING
from benchmarks.fixes.cases import FIXES, HARMLESS, Case, oldest_fix
from benchmarks.fixes.libraries import LIBRARIES
from benchmarks.fixes.other_cases import SLOWDOWNS, WRITERS
from benchmarks.fixes.records import (
    ABLATIONS,
    ATHERIS,
    COMPAS,
    OTHER,
    REPLAY,
    SELECT,
    Ledger,
    Record,
    details,
    outcome,
    pace,
    summary,
)
from benchmarks.fixes.scratch import Clones, Scratch
from benchmarks.speed.measure import CORES, Failed, one_a_core
from benchmarks.speed.runs import loading_seconds
from benchmarks.subjects import ROOT


class Benchmark:
    def __init__(self, options: argparse.Namespace, ledger: Ledger, maps: Path) -> None:
        self._options = options
        self._ledger = ledger
        self._maps = maps
        self._clones = Clones(options.mirrors.absolute())
        self._locks = {case: threading.Lock() for case in FIXES + HARMLESS}

    def _scratch(self, case: Case, folder: str) -> Scratch:
        return Scratch.of_base(self._clones, LIBRARIES[case.library], case, Path(folder))

    def _map(self, case: Case) -> Path:
        """That of the library's oldest fix knows no later test, and is stale for the others as a user's would be."""
        if case in SLOWDOWNS:  # They run without one.
            return self._maps / "none"
        mapped = case if self._options.fresh_maps else oldest_fix(case.library)
        target = self._maps / mapped.name
        with self._locks[mapped]:
            if not target.exists():
                with tempfile.TemporaryDirectory() as folder:
                    tools.build_map(self._scratch(mapped, folder), target)
        return target

    def _measure(self, tool: str, case: Case, scratch: Scratch) -> Record:
        if tool in (ATHERIS, REPLAY):
            return tools.peer(tool, case, scratch, self._options.seconds)
        checkout = self._options.other.absolute() if tool == OTHER else ROOT
        scratch.open_pull(checkout / "maps" if case.subject else self._map(case))
        if tool == SELECT:
            return tools.select(case, scratch)
        return tools.run(case, scratch, self._options.seconds, tool, checkout)

    def measure(self, case: Case, wanted: Sequence[str]) -> None:
        missing = [tool for tool in wanted if self._ledger.lacks(case, tool)]
        if not missing:
            return
        with tempfile.TemporaryDirectory() as folder:
            scratch = self._scratch(case, folder)
            for tool in missing:
                try:
                    record = self._measure(tool, case, scratch)
                except Failed as error:
                    record = Record(case.name, tool, error=str(error))
                self._ledger.add(record)
                print(f"{case.name} {tool}: {outcome(record)} {record.error}", file=sys.stderr, flush=True)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fixes", description=__doc__)
    add = parser.add_argument
    add("mirrors", type=Path, metavar="MIRRORS")
    add("--only", nargs="+", default=[], metavar="NAME", help="libraries or commits")
    add(
        "--tool", choices=(COMPAS, ATHERIS, REPLAY, OTHER, *ABLATIONS), action="append", help="default: the first three"
    )
    add("--other", type=Path, default=ROOT, metavar="CHECKOUT", help="of another release, for `--tool other`")
    add("--bundled", action="store_true", help="the fixes of libraries with a bundled spec instead")
    add("--writers", action="store_true", help="the fixes of their writers instead")
    add("--slowdowns", action="store_true", help="the fixes of slowness instead, in mistune and sqlparse too")
    add("--forwards", action="store_true", help="run those as they were made, with their own tests")
    add("--harmless", action="store_true", help="run the harmless commits instead, by default with Compás CI alone")
    add("--names-only", action="store_true", help="only ask `compas select` whether it names the construct")
    add("--fresh-maps", action="store_true", help="build a map for each case, not one for each library")
    add("--maps", type=Path, metavar="FOLDER", help="keep the maps here, and use those that it holds")
    add("--seconds", type=float, default=20.0, help="0 for default runs")
    add("--parallel", type=int, choices=range(1, len(CORES) + 1), default=len(CORES), help="cases at a time")
    add("--all-cores", action="store_true", help="one case at a time, with every core")
    add("--out", type=Path, metavar="FILE", help="append each result as a line of JSON, and skip those that it holds")
    return parser


def _cases(options: argparse.Namespace) -> list[Case]:
    cases = list(HARMLESS if options.harmless else FIXES)
    if options.bundled:
        cases = [replace(case, is_fix=not options.forwards) for case in READING]
    if options.writers or options.slowdowns:
        cases = list(WRITERS if options.writers else SLOWDOWNS)
    if options.names_only:
        cases = [case for case in cases if case.construct]
    for name in options.only:
        if not any(name in (case.library, case.commit) for case in cases):
            raise Failed(f"--only: {name} is no library or commit of these cases")
    return [case for case in cases if not options.only or {case.library, case.commit} & set(options.only)]


def _tools(options: argparse.Namespace) -> list[str]:
    if options.names_only:
        return [SELECT]
    is_ours_alone = options.harmless or options.forwards or options.writers or options.slowdowns
    usual = [COMPAS] if is_ours_alone else [COMPAS, ATHERIS, REPLAY]
    return list(dict.fromkeys(options.tool or usual))


def _in_turn(cases: Sequence[Case]) -> list[Case]:
    """Takes the libraries in turn, so that no core waits for another's map."""
    groups = [[case for case in cases if case.library == name] for name in LIBRARIES]
    return [case for case in chain.from_iterable(zip_longest(*groups)) if case]


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    try:
        cases = _cases(options)
        setting = {"seconds": options.seconds, "fresh_maps": options.fresh_maps, "forwards": options.forwards}
        ledger = Ledger(options.out, setting | {"all_cores": options.all_cores})
        with tempfile.TemporaryDirectory() as folder:
            benchmark = Benchmark(options, ledger, (options.maps or Path(folder)).absolute())
            measure = partial(benchmark.measure, wanted=_tools(options))
            if options.all_cores:
                list(map(measure, cases))
            else:
                one_a_core(measure, _in_turn(cases), options.parallel)
    except (Failed, OSError) as error:
        parser.exit(2, f"error: {error}\n")
    print(summary(ledger, cases), details(ledger, cases), sep="\n\n")
    if not options.seconds:
        print(f"\n{pace(ledger, cases, loading_seconds())}")


if __name__ == "__main__":
    main()
