"""A finding's folder: its input, what is known about it, and a regression test to paste."""

import json
import os
import re
import zlib
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

from compas_ci.config import FILE_NAME, Subject
from compas_ci.errors import CompasError
from compas_ci.execution.worker.feeding import pieces
from compas_ci.files import parse_json, read_bytes, write_atomically
from compas_ci.findings.pace import limit_of
from compas_ci.findings.round_trips import lost_part
from compas_ci.model import codec
from compas_ci.model.enums import Kind, Origin
from compas_ci.model.messages import from_lines
from compas_ci.model.result import WRITTEN, Finding

FORMAT = 1
INPUT_LIMIT_MB = 64
_FACTS = "finding.json"
SIDES = ("base", "head")


@dataclass(frozen=True)
class Stored:
    subject: str
    finding: Finding
    expected: str = ""
    """The digest of the base's result, in hexadecimal, if it had one."""


def input_path(subject: str, finding: Finding) -> str:
    return f"findings/{subject}-{finding.id}/input"


def _import(subject: Subject, key: str) -> list[str]:
    """Binds the subject's `harness`, `rewrite` or `feed` to that name."""
    reference = getattr(subject, key)
    target, _, function = reference.rpartition(":")
    if target == "builtin":
        which = "" if key == "harness" else f", {key!r}"
        return ["from compas_ci import bundled_harness", "", f"{key} = bundled_harness({function!r}{which})"]
    if target.endswith(".py"):
        top, dot, rest = function.partition(".")
        find = f"root = next(p for p in (Path.cwd(), *Path.cwd().parents) if (p / {target!r}).exists())"
        load = f"{key} = runpy.run_path(str(root / {target!r}))[{top!r}]{dot}{rest}"
        return ["import runpy", *["from pathlib import Path"] * (not subject.pythonpath), "", find, load]
    return ["import pkgutil", "", f"{key} = pkgutil.resolve_name({reference!r})"]


def _import_harness(subject: Subject) -> list[str]:
    lines = _import(subject, "harness")
    for key in subject.companions:
        lines += [line for line in _import(subject, key) if line not in lines]
    return lines


def _check_of_writing(finding: Finding, options: str, expected: str) -> list[str]:
    if finding.kind == Kind.CHANGED:
        return [f"assert result_digest(written(data)) == {expected!r}"]
    again = f"harness(written(data){options})"
    part = "".join(f"[{key}]" if isinstance(key, int) else f".get({key!r}, {{}})" for key in lost_part(finding))
    is_lost = bool(finding.difference)
    return [f"assert result_digest({again}{part}) == result_digest(harness(data{options}){part})" if is_lost else again]


def _check_of_cost(finding: Finding, call: list[str]) -> list[str]:
    limit = limit_of(finding)
    if finding.growth and finding.growth.of_memory:
        peak = ["peak = tracemalloc.get_traced_memory()[1]", "tracemalloc.stop()"]
        return ["tracemalloc.start()", *call, *peak, f"assert peak < {limit:.0f}"]
    check = f"assert time.process_time() - began < {limit:.3g}  # On the machine that found it."
    return [*call, "began = time.process_time()", *call, check]


def _options_taken(key: str, finding: Finding) -> list[str]:
    """Binds `options` to those that a companion of the harness names."""
    return [
        "    import inspect",
        "",
        f"    takes = inspect.getfullargspec({key})",
        "    names = takes.args + takes.kwonlyargs",
        f"    options = {{k: v for k, v in {finding.options!r}.items() if takes.varkw or k in names}}",
    ] * bool(finding.options)


_STREAM = [
    *("", "", "def stream(replies):"),
    "    if isinstance(replies, (bytes, bytearray, str, type(None))):",
    "        return replies.encode() if isinstance(replies, str) else bytes(replies or b'')",
    "    return b''.join(map(stream, replies))",
]


def _feeding(subject: Subject, finding: Finding, data: bytes) -> list[str]:
    """A function that cuts the input as the finding did."""
    parts = pieces(from_lines(data) if subject.party else data, finding.cuts)
    return [
        *(_STREAM if subject.party else []),
        *("", "", "def fed(data):"),
        *_options_taken("feed", finding),
        *(["    data = b''.join(data)"] if subject.party else []),
        f"    cuts = {[0, *accumulate(map(len, parts))]!r}",
        f"    return feed([data[a:b] for a, b in zip(cuts, cuts[1:])]{', **options' if finding.options else ''})",
    ]


def _check_of_feeding(subject: Subject, call: str, rejects: str) -> list[str]:
    same_stream = " or stream(fed(data)) == stream(whole)" if subject.party else ""
    return [
        "try:",
        f"    whole = {call}",
        f"except {rejects}:",
        f"    with pytest.raises({rejects}):",
        "        fed(data)",
        "else:",
        f"    assert result_digest(fed(data)) == result_digest(whole){same_stream}",
    ]


def _writing(finding: Finding) -> list[str]:
    """A function that calls `rewrite` as a run does."""
    lines = ["", "", "def written(data):", *_options_taken("rewrite", finding)]
    lines.append(f"    output = rewrite(data{', **options' if finding.options else ''})")
    return [*lines, "    return output.encode() if isinstance(output, str) else bytes(output)"]


def _import_path(subject: Subject) -> list[str]:
    """The test must run the checkout's code, whether or not the package is installed."""
    if not subject.pythonpath:
        return []
    find = f"(str(p / d) for p in (Path.cwd(), *Path.cwd().parents) if (p / {FILE_NAME!r}).exists() for d in folders)"
    return [
        "import sys",
        "from pathlib import Path",
        "",
        f"folders = {list(subject.pythonpath)!r}",
        f"sys.path[:0] = {find}",
        "",
    ]


def _literal(subject: Subject, finding: Finding, data: bytes) -> str:
    """What the harness is given, as Python."""
    if finding.kind != Kind.SLOW:
        return repr(from_lines(data) if subject.party else data)
    if subject.party:
        return f"[zlib.decompress(one) for one in {[zlib.compress(one) for one in from_lines(data)]!r}]"
    return f"zlib.decompress({zlib.compress(data)!r})"


def regression_test(subject: Subject, finding: Finding, data: bytes, expected: str) -> str:
    """Passes once the head does with the input what it should."""
    options = f", **{finding.options!r}" if finding.options else ""
    call, names = f"harness(data{options})", [name for name in subject.rejects if re.fullmatch(r"[\w.]+", name)]
    modules = sorted({name.rpartition(".")[0] for name in names if "." in name})
    imports, rejects = [f"import {module}" for module in modules], f"({', '.join(names)},)" if names else "()"
    if finding.cuts:
        imports = [*imports, "import pytest", "from compas_ci import result_digest"]
        body = _check_of_feeding(subject, call, rejects)
    elif finding.kind == Kind.ROUND_TRIP or finding.difference == WRITTEN:
        imports = ["from compas_ci import result_digest"] if finding.difference else []
        body = _check_of_writing(finding, options, expected)
    elif finding.kind == Kind.SLOW:
        meter = "tracemalloc" if finding.growth and finding.growth.of_memory else "time"
        calls = [call, "written(data)"] if subject.rewrite else [call]
        imports = ["import contextlib", f"import {meter}", "import zlib", *imports]
        body = _check_of_cost(finding, [f"with contextlib.suppress({rejects}):", *(f"    {one}" for one in calls)])
    elif finding.kind == Kind.CHANGED:
        imports, body = ["from compas_ci import result_digest"], [f"assert result_digest({call}) == {expected!r}"]
    elif finding.kind == Kind.ACCEPTED:
        imports, body = [*imports, "import pytest"], [f"with pytest.raises({rejects}):", f"    {call}"]
    elif expected or finding.origin == Origin.VALID:
        imports, body = [], [call]
    else:
        imports, body = ["import contextlib", *imports], [f"with contextlib.suppress({rejects}):", f"    {call}"]
    if subject.rewrite and finding.kind.is_failure and not finding.cuts:
        imports = ["import contextlib", *(f"import {module}" for module in modules)]
        body += [f"with contextlib.suppress({rejects}):", f"    harness(written(data){options})"]
    comment = [
        f"    # {side}: {ascii(text)[1:-1]:.150}"
        for side, text in (("base", finding.base), ("head", finding.head))
        if text
    ]
    lines = [
        *_import_path(subject),
        *imports,
        *_import_harness(subject),
        *(_writing(finding) if subject.rewrite else []),
        *(_feeding(subject, finding, data) if finding.cuts else []),
        "",
        "",
        f"def test_{finding.kind.replace('-', '_')}_{finding.id}():",
        *comment,
    ]
    literal = _literal(subject, finding, data)
    return "\n".join([*lines, f"    data = {literal}", *(f"    {line}" for line in body)]) + "\n"


def _has_facts(folder: Path) -> bool:
    return (folder / _FACTS).is_file()


def _write_facts(folder: Path, stored: Stored) -> None:
    facts = {"format": FORMAT} | codec.dump(stored)
    write_atomically(folder / _FACTS, json.dumps(facts, indent=1) + "\n")


def store(out: Path, subject: Subject, finding: Finding, data: bytes, expected: bytes) -> None:
    path = out / input_path(subject.name, finding)
    write_atomically(path, data)
    _write_facts(path.parent, Stored(subject.name, finding, expected.hex()))
    if subject.harness:
        write_atomically(path.with_name("regression.py"), regression_test(subject, finding, data, expected.hex()))


def result_path(input_file: Path, side: str) -> Path:
    """Where a finding's folder has the whole of what one side returned."""
    return input_file.with_name(f"{side}.txt")


def store_results(input_file: Path, results: dict[str, str]) -> None:
    for side in SIDES:
        if side in results:
            write_atomically(result_path(input_file, side), results[side].encode("utf-8", "backslashreplace"))
        else:
            result_path(input_file, side).unlink(missing_ok=True)


def read_finding(path: Path) -> tuple[Stored, bytes]:
    """`path` is a finding's folder, or any file in it."""
    folder = path if path.is_dir() else path.parent
    if not _has_facts(folder):
        raise CompasError(f"{path} is not a finding's folder: there is no {_FACTS} in {folder}.")
    file = folder / _FACTS
    stored = parse_json(read_bytes(file, "finding", 4), str(file))
    codec.check_format(stored, FORMAT, str(file))
    return codec.load(Stored, stored, str(file)), read_bytes(folder / "input", "input", INPUT_LIMIT_MB)


def recount(folder: Path, count: int) -> None:
    """A shard counts only its own inputs. A merge needs no more of a folder than the input."""
    if not _has_facts(folder):
        return
    stored, _ = read_finding(folder)
    _write_facts(folder, replace(stored, finding=replace(stored.finding, count=count)))


def earlier_findings(out: Path, subject: str) -> list[tuple[Stored, bytes]]:
    """Those that earlier runs left in the output folder."""
    folders = sorted(os.listdir(out / "findings")) if (out / "findings").is_dir() else []
    own = [out / "findings" / name for name in folders if name.rpartition("-")[0] == subject]
    return [read_finding(folder) for folder in own if _has_facts(folder)]
