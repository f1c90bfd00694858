"""The time of a map's refresh after each of a library's latest commits to its sources, beside the first build.

At the end, the refreshed map is compared with one that is built afresh from the same code.
"""

import argparse
import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from benchmarks.subjects import NAMES, ROOT, git, scratch
from compas_ci.config import load_config
from compas_ci.featuremap.model import UNREACHED, Route
from compas_ci.featuremap.store import from_bytes


def export(clone: Path, commit: str, package: str, folder: Path) -> None:
    archive = subprocess.run(["git", "archive", commit, package], cwd=clone, check=True, capture_output=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")


def build(project: Path) -> tuple[float, str]:
    """Its seconds, and what it said of the refresh."""
    began = time.monotonic()
    command = [sys.executable, "-m", "compas_ci", "map", "build", "--verbose"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, cwd=project, env=environment, check=True, capture_output=True, text=True)
    said = (line.partition("refresh: ")[2] for line in done.stderr.splitlines())
    return time.monotonic() - began, "; ".join(filter(None, said))


def routes(path: Path) -> list[Route]:
    files = from_bytes(path.read_bytes(), path.name).files
    return [entry.route for functions in files.values() for entries in functions.values() for entry in entries]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("format", choices=NAMES)
    parser.add_argument("clone", type=Path, help="of a library in pure Python, with its package at the top")
    parser.add_argument("--commits", type=int, default=5)
    given = parser.parse_args()
    sources = load_config(ROOT).subjects[given.format].sources
    package = sources[0].partition(".")[0]
    paths = [source.replace(".", "/") for source in sources]
    commits = git(given.clone, "log", "--first-parent", "--format=%h", f"-{given.commits}", "--", *paths).split()[::-1]
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, "project")
        path = project / "maps" / f"{given.format}.json"
        export(given.clone, f"{commits[0]}^", package, Path(folder))
        scratch(given.format, project, site=Path(folder))
        path.unlink(missing_ok=True)
        first, _ = build(project)
        print(f"first build: {first:.0f} s", flush=True)
        for commit in commits:
            for file in git(given.clone, "diff", "--name-only", f"{commit}^", commit, "--", package).split():
                (project / "src" / file).write_text(git(given.clone, "show", f"{commit}:{file}"), encoding="utf-8")
            seconds, said = build(project)
            print(f"{commit}: {seconds:.1f} s, {seconds / first:.0%}; {said}", flush=True)
        refreshed = routes(path)
        path.unlink()
        build(project)
        pairs = list(zip(refreshed, routes(path), strict=True))
    lost = sum(ours.by == UNREACHED != theirs.by for ours, theirs in pairs)
    same = sum((ours.by, ours.needs) == (theirs.by, theirs.needs) for ours, theirs in pairs)
    print(f"Of {len(pairs):,} statements, {same:,} have the fresh map's `by` and `needs`; only it reaches {lost}.")


if __name__ == "__main__":
    main()
