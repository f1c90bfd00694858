"""Draws sequences from each protocol spec below a folder, for each of its senders, or shows the refusal.

Such specs define parties that open sockets. Those should never run, and this does not rely on it: it starts only in a
network namespace with loopback only, such as `unshare --map-root-user --net` makes.
"""

import argparse
import re
import socket
import sys
import tempfile
import time
from collections import Counter
from contextlib import chdir
from pathlib import Path

import yaml

import compas_ci
from compas_ci.spec.load import load
from compas_ci.spec.parties import senders

_SEQUENCES = 20
_MESSAGE = re.compile(r"<\w+:[\w:]+>")
_INCLUDE = re.compile(r"""^include\(['"](.+?)['"]\)""", re.MULTILINE)


def _names_parties(spec: Path) -> bool:
    text = spec.read_text(encoding="utf-8", errors="replace") if spec.is_file() else ""
    return bool(_MESSAGE.search(text)) or any(_names_parties(spec.parent / name) for name in _INCLUDE.findall(text))


def _drawn(spec: Path, party: str) -> str:
    subject = {"spec": str(spec), "party": party, "harness": "harness.py:read", "sources": ["."]}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("compas.yml").write_text(yaml.safe_dump({"subjects": {"protocol": subject}}), encoding="utf-8")
        samples = list(compas_ci.generate("protocol", count=_SEQUENCES))
    return f"{len(samples)} different sequences of up to {max(len(one.messages) for one in samples)} messages"


def _try(spec: Path) -> str:
    """Prints a line for each sender, and returns for how many of them the spec gives sequences."""
    try:
        parties = senders(load(str(spec)))
    except compas_ci.CompasError as error:
        print(f"  - refused: {error}")
        return "none"
    refused = 0
    for party in parties:
        began = time.process_time()
        try:
            said = _drawn(spec, party)
        except compas_ci.CompasError as error:
            said = f"refused: {str(error).replace(str(spec), spec.name)}"
            refused += 1
        print(f"  - {party} ({time.process_time() - began:.1f} s): {said}", flush=True)
    return "none" if refused == len(parties) else "some" if refused else "all"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.protocols.foreign", description=__doc__)
    parser.add_argument("folder", type=Path, help="such as a clone of Fandango")
    parser.add_argument("--only", default="", metavar="PATTERN", help="of the specs' paths")
    options = parser.parse_args()
    folder = options.folder.absolute()
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        parser.exit(2, "error: run this in a network namespace with loopback only\n")
    events: list[str] = []
    sys.addaudithook(lambda event, _: events.append(event) if event == "socket.__new__" else None)
    counts = Counter[str]()
    for spec in sorted(folder.rglob("*.fan")):
        if re.search(options.only, str(spec)) and not spec.is_symlink() and _names_parties(spec):
            print(f"- {spec.relative_to(folder)}")
            counts[_try(spec)] += 1
    print(f"\nOf {counts.total()} specs, {counts['all']} give sequences for all of their senders,", end=" ")
    print(f"{counts['some']} for some, and {counts['none']} for none. Sockets made: {len(events)}.")


if __name__ == "__main__":
    main()
