"""Against libFuzzer: planted faults, and inputs a second. The tools take turns on one core."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path

from benchmarks.native.faults import Fault, surviving
from benchmarks.native.peer import Effort, Peer, children_cpu
from benchmarks.native.subjects import SEEDS, SPEC, Edit, Scratch
from benchmarks.speed.measure import table
from compas_ci.model.enums import Kind

LIBFUZZER = "libfuzzer"
FAULTS = {"stb-png": 14, "libpng": 14, "stb-jpeg": 12}
TITLES = {SPEC: "Compás CI, spec and seeds", SEEDS: "Compás CI, seeds alone", LIBFUZZER: "libFuzzer"}
_ENOUGH_FOR_A_RATE = 15
"""Seconds for libFuzzer, which starts at once."""
_HARMLESS = {
    "stb-png": Edit("src/stb_image.h", "ioff += c.length", "ioff = ioff + c.length"),
    "libpng": Edit("src/pngrutil.c", "buf + 4", "&buf[4]", "\npng_handle_pHYs("),
    "stb-jpeg": Edit("src/stb_image.h", "L -= 17", "L = L - 17"),
}


def _subjects(tools: Sequence[str]) -> list[str]:
    return [tool for tool in tools if tool != LIBFUZZER]


def _ours(scratch: Scratch, subject: str, *arguments: object) -> Effort:
    """Of the whole command, but for the builds. A slowdown does not count, since libFuzzer cannot see one."""
    scratch.built()
    began = time.monotonic()
    cpu = children_cpu()
    result = scratch.run(subject, *arguments)
    found = any(finding.new and finding.kind != Kind.SLOW for finding in result.findings)
    return Effort(found, result.inputs, time.monotonic() - began, children_cpu() - cpu)


class Race:
    def __init__(self, folder: Path, seed: int, seconds: float, tools: Sequence[str]) -> None:
        """What the folder holds of an earlier race with these settings is not measured again."""
        self._folder = folder
        self._seed = seed
        self._tools = tools
        self._seconds = seconds
        self._path = folder / f"race-{seed}-{seconds:g}.jsonl"
        lines = self._path.read_text(encoding="utf-8").splitlines() if self._path.exists() else []
        self._efforts = {(fault, tool): Effort(**effort) for fault, tool, effort in map(json.loads, lines)}

    def _note(self, fault: str, tool: str, effort: Effort) -> None:
        self._efforts[fault, tool] = effort
        with self._path.open("a", encoding="utf-8") as file:
            print(json.dumps([fault, tool, asdict(effort)]), file=file)
        print(fault, tool, effort, file=sys.stderr, flush=True)

    def _effort(self, tool: str, name: str, scratch: Scratch, fault: Fault) -> Effort:
        scratch.plant()
        if tool != LIBFUZZER:
            scratch.mapped(tool).plant(fault.edit)
            return _ours(scratch, tool, "--budget", self._seconds)
        peer = Peer(scratch, self._folder / f"{name}-peer")
        scratch.plant(fault.edit)
        peer.build_head()
        return peer.fuzz(self._seconds)

    def run(self, name: str, scratch: Scratch, numbers: Sequence[str] = ()) -> None:
        """The faults with these numbers, from 1, or else all."""
        faults = surviving(scratch, name, self._seed, self._folder / f"{name}-plain")
        last = min(max(map(int, numbers), default=FAULTS[name]), FAULTS[name])
        for number, fault in enumerate(islice(faults, last), 1):
            for tool in self._tools if not numbers or str(number) in numbers else ():
                if (fault.name, tool) not in self._efforts:
                    self._note(fault.name, tool, self._effort(tool, name, scratch, fault))

    def _of(self, tool: str, subject: str = "") -> list[Effort]:
        return [one for (fault, own), one in self._efforts.items() if own == tool and fault.startswith(subject)]

    def summary(self) -> str:
        rows = []
        for name in (*FAULTS, ""):
            rows.append([name or "all", *(_summed_up(self._of(tool, name)) for tool in self._tools)])
        return table(["found; inputs a CPU second in the misses", *(TITLES[tool] for tool in self._tools)], rows)


def _summed_up(efforts: Sequence[Effort]) -> str:
    misses = [one for one in efforts if not one.found]
    rate = sum(one.inputs for one in misses) / (sum(one.cpu for one in misses) or 1)
    return f"{len(efforts) - len(misses)} of {len(efforts)}; {rate:,.0f}"


def _rates(name: str, scratch: Scratch, folder: Path, seconds: float, tools: Sequence[str]) -> Iterator[float]:
    peer = Peer(scratch.mapped(*_subjects(tools)), folder / f"{name}-peer")
    scratch.plant(_HARMLESS[name])
    peer.build_head()
    efforts = [_ours(scratch, subject, "--budget", seconds) for subject in _subjects(tools)]
    efforts += [peer.fuzz(min(seconds, _ENOUGH_FOR_A_RATE), side) for side in ("", "head")]
    return (effort.inputs / effort.cpu for effort in efforts)


def rates(scratches: dict[str, Scratch], folder: Path, seconds: float, tools: Sequence[str]) -> str:
    rows = [[name, *_rates(name, scratch, folder, seconds, tools)] for name, scratch in scratches.items()]
    titles = [TITLES[tool] for tool in (*_subjects(tools), LIBFUZZER)]
    return table(["inputs a CPU second", *titles, "libFuzzer, the head alone"], rows)
