"""python -m benchmarks.grammars CLONES [PART...]

CLONES is a folder with a clone of each repository that `cases.COMMITS` names. Times are CPU seconds.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.fixes.scratch import Clones
from benchmarks.grammars import accepting, commits, loading, sizes
from benchmarks.grammars.cases import SEED, Shelf

_PARTS = {
    **{notation: partial(loading.report, notation=notation) for notation in ("antlr", "abnf", "lark", "schemas")},
    "accepted": accepting.grammars,
    "valid": accepting.schemas,
    "sizes": sizes.report,
    "commits": commits.report,
}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(_PARTS)}; all by default")
    parser.add_argument("--seed", type=int, default=SEED, help="chooses the grammars")
    given = parser.parse_args()
    if unknown := set(given.parts) - _PARTS.keys():
        parser.error(f"there is no part {unknown.pop()}")
    with tempfile.TemporaryDirectory() as folder:
        shelf = Shelf(Clones(given.clones.resolve()), Path(folder), given.seed)
        for part in given.parts or _PARTS:
            print(f"## {part}\n\n{_PARTS[part](shelf)}\n", flush=True)


if __name__ == "__main__":
    main()
