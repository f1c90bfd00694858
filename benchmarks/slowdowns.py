"""Are planted slowdowns found? `python -m benchmarks.slowdowns` gives each a run of 20 s on one core.

They were written before any ran. None changes a result. Those in C need a compiler and Debian's libstb-dev.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.native.subjects import Scratch
from benchmarks.speed.measure import one_a_core, table
from benchmarks.subjects import scratch
from compas_ci.model.enums import Kind
from compas_ci.model.result import read_result


class Slowdown(NamedTuple):
    title: str
    subject: str
    file: str
    old: str
    new: str


_TOML, _HTML, _ID3 = "src/tomllib/_parser.py", "src/html/parser.py", "src/mutagen/id3/_tags.py"
_STB = "src/stb_image.h"
PLANTED = (
    Slowdown(
        "copying an array for each item", "toml", _TOML, "array.append(val)", "array = [one for one in (*array, val)]"
    ),
    Slowdown(
        "scanning a string again for each character",
        "toml",
        _TOML,
        '        if char in error_on:\n            raise suffixed_err(src, pos, f"Illegal character {char!r}")',
        "        if char in error_on or any(one == 'no' for one in src[start_pos:pos]):\n"
        '            raise suffixed_err(src, pos, f"Illegal character {char!r}")',
    ),
    Slowdown(
        "searching a list of attributes",
        "html",
        _HTML,
        "attrs.append((attrname.lower(), attrvalue))",
        "attrs.append((attrname.lower(), attrvalue)); sorted(map(str, attrs))",
    ),
    Slowdown(
        "listing the frames for each frame",
        "mp3",
        _ID3,
        "data = data[10 + size:]",
        "data = bytes(iter(data[10 + size:]))",
    ),
    Slowdown(
        "walking the chunks before each chunk",
        "png",
        "src/PIL/PngImagePlugin.py",
        "self.private_chunks.append((cid, s))",
        "self.private_chunks = [(one, bytes(two)) for one, two in (*self.private_chunks, (cid, s))]",
    ),
    Slowdown(
        "a nested repetition of digits",
        "toml",
        "src/tomllib/_re.py",
        "[+-]?(?:0|[1-9](?:_?[0-9])*)",
        "[+-]?(?:0|[1-9](?:_?[0-9]+)*(?!)|[1-9](?:_?[0-9])*)",
    ),
    Slowdown(
        "two runs of space in an end tag",
        "html",
        _HTML,
        r"endtagfind = re.compile(r'</\s*(",
        r"endtagfind = re.compile(r'</\s*\s*\s*(",
    ),
    Slowdown(
        "a look-ahead over the rest for each reference",
        "html",
        "src/html/__init__.py",
        "_re.compile(r'&(#[0-9]+;?'",
        "_re.compile(r'&(?=(?s:.)*?\\Z)(#[0-9]+;?'",
    ),
    Slowdown(
        "summing the data before each IDAT chunk, in C",
        "stb",
        _STB,
        "ioff += c.length;",
        "ioff += c.length; { volatile unsigned sum = 0, at; for (at = 0; at < ioff; at++) sum += z->idata[at]; }",
    ),
    Slowdown(
        "walking the file before each chunk, in C",
        "stb",
        _STB,
        "stbi__skip(s, c.length);",
        "stbi__skip(s, c.length); { stbi_uc *volatile at = s->img_buffer_original; while (at < s->img_buffer) at++; }",
    ),
)


def _root(subject: str, folder: Path) -> Path:
    return Scratch.of("stb-png", folder, folder).root if subject == "stb" else scratch(subject, folder).root


def outcome(slowdown: Slowdown) -> str:
    with tempfile.TemporaryDirectory() as folder:
        root = _root(slowdown.subject, Path(folder))
        file = root / slowdown.file
        text = file.read_text(encoding="utf-8")
        if slowdown.old not in text:
            return "does not apply"
        file.write_text(text.replace(slowdown.old, slowdown.new), encoding="utf-8")
        command = [sys.executable, "-m", "compas_ci", "run", "--base", "HEAD", "--budget", "20"]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True)
        if done.returncode > 1:
            return f"error: {done.stderr[-200:]}"
        findings = read_result(root / "compas-out").findings
        return " ".join(sorted({one.kind for one in findings if one.new and one.kind in (Kind.SLOW, Kind.HANG)})) or "-"


if __name__ == "__main__":
    outcomes = one_a_core(outcome, PLANTED)
    print(table(["slowdown", "found as"], zip((one.title for one in PLANTED), outcomes, strict=True)))
