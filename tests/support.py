"""A small format with its parser, and scratch repositories to run the product in."""

import contextlib
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from compas_ci.cli.main import compas
from compas_ci.errors import CompasError

SPEC = r"""
<start> ::= <mode> <line>{1,3}
<mode> ::= <plain> | <loud>
<plain> ::= "plain\n"
<loud> ::= "loud\n"
<line> ::= r"[a-z]{1,4}" "=" <value> <comment>? "\n"
<comment> ::= " #" r"[a-z]{0,3}"
<value> ::= <number> | <text> | <flag> | <list> | <colour>
<number> ::= "-"? r"[0-9]{1,3}"
<text> ::= "'" r"[a-z]{0,5}" "'"
<flag> ::= "yes" | "no"
<list> ::= "[" (<value> ";"){0,3} "]"
<colour> ::= "$" r"[0-9a-f]{2}"
"""

PARSER = '''\
"""Lines of `key=value`."""

import functools
import re

NUMBER = re.compile(r"-?[0-9]+")
FLAGS = {"yes": True, "no": False}


class KvError(ValueError):
    pass


def parse_number(text):
    found = NUMBER.match(text)
    if not found:
        raise KvError("expected a value")
    return int(found[0]), text[found.end() :]


def parse_text(text):
    body, quote, rest = text[1:].partition("'")
    if not quote:
        raise KvError("unclosed text")
    return body, rest


@functools.lru_cache
def meaning(word):
    return FLAGS[word]


def parse_flag(text):
    word = "yes" if text.startswith("yes") else "no"
    return meaning(word), text[len(word) :]


def parse_colour(text):
    digits = text[1:3]
    if not re.fullmatch("[0-9a-f]{2}", digits):
        raise KvError("bad colour")
    level = int(digits, 16)
    return ("grey", level), text[3:]


def parse_list(text):
    items = []
    text = text[1:]
    while not text.startswith("]"):
        item, text = parse_value(text)
        items.append(item)
        if not text.startswith(";"):
            raise KvError("expected a semicolon")
        text = text[1:]
    return items, text[1:]


def parse_value(text):
    if text.startswith("'"):
        return parse_text(text)
    if text.startswith(("yes", "no")):
        return parse_flag(text)
    if text.startswith("["):
        return parse_list(text)
    if text.startswith("$"):
        return parse_colour(text)
    return parse_number(text)


def dumps(pairs):
    return "".join(f"{key}={value}" for key, value in pairs)


def loads(text, strict=False):
    mode, _, body = text.partition("\\n")
    if mode not in ("plain", "loud"):
        raise KvError("unknown mode")
    pairs = []
    for line in body.splitlines():
        key, _, rest = line.partition("=")
        value, rest = parse_value(rest)
        if mode == "loud":
            key = key.upper()
        if strict:
            rest = rest.strip()
        pairs.append((key, value))
    return pairs
'''

HARNESS = """\
import kv


def read(data, **options):
    return kv.loads(data.decode("latin-1"), **options)
"""

CONFIG = """\
subjects:
  kv:
    spec: fuzz/kv.fan
    harness: fuzz/harness.py:read
    pythonpath: [src]
    sources: [src/kv]
    rejects: [kv.KvError]
"""

FILE = "src/kv/parser.py"


@dataclass
class Done:
    status: int
    output: str


class Repo:
    def __init__(self, root):
        self.root = Path(root).resolve()

    @classmethod
    def create(cls, root, *options):
        Path(root).mkdir(parents=True, exist_ok=True)
        repo = cls(root)
        repo.git("init", "--quiet", "--initial-branch=main", *options)
        return repo

    def git(self, *arguments):
        return subprocess.run(["git", *arguments], cwd=self.root, check=True, capture_output=True).stdout.decode()

    def commit(self, message="change"):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "-m", message)

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def write(self, name, content):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def edit(self, old, new, name=FILE):
        assert self.read(name).count(old) == 1, old
        self.write(name, self.read(name).replace(old, new))

    def configure(self, lines):
        """Appends to the config, and makes that part of the base."""
        self.write("compas.yml", self.read("compas.yml") + lines)
        self.commit("configure")

    def line(self, text, name=FILE):
        return next(number for number, line in enumerate(self.read(name).split("\n"), 1) if text in line)

    def compas(self, *arguments, stdin=None):
        """In this process, which is quicker; `process` runs the real command."""
        with contextlib.chdir(self.root):
            try:
                done = CliRunner().invoke(
                    compas, list(map(str, arguments)), stdin, catch_exceptions=False, standalone_mode=False
                )
            except CompasError as error:
                return Done(2, str(error))
        return Done(done.return_value or 0, done.output)

    def process(self, *arguments, **how):
        command = [sys.executable, "-m", "compas_ci", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.root, capture_output=True, text=True, **how)
        assert "Traceback" not in done.stderr
        return Done(done.returncode, done.stdout + done.stderr)

    def plan(self, *arguments, stdin=None):
        done = self.compas("select", "--json", *(arguments or ("--base", "HEAD")), stdin=stdin)
        assert done.status == 0, done.output
        return json.loads(done.output)["subjects"][0]["plan"]

    def run(self, *arguments, status, base="HEAD", inputs=200, jobs=1):
        """Returns the first subject's result."""
        given = [*(["--base", base] if base else []), *(["--inputs", inputs] if inputs else []), "--jobs", jobs]
        done = self.compas("run", *given, *arguments)
        assert done.status == status, done.output
        self.output = done.output
        return json.loads(self.read("compas-out/result.json"))["subjects"][0] if status < 2 else None

    @property
    def comment(self):
        return self.read("compas-out/comment.md")
