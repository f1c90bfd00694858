"""Scratch repositories with one edit in the working tree: a pull request, as a run sees it."""

import ast
import json
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from random import Random
from typing import Any

import yaml

from benchmarks.faults import Fault, faults_of
from benchmarks.speed.measure import Setup, ask
from benchmarks.subjects import ROOT, scratch
from compas_ci.config import Config
from compas_ci.execution.layout import locate_head
from compas_ci.languages.python.language import tree_of
from compas_ci.languages.source import Source, Statement


@dataclass(frozen=True)
class Pull:
    name: str
    config: Config

    @staticmethod
    def new(setup: Setup, name: str) -> "Pull":
        return Pull(name, scratch(name, Path(tempfile.mkdtemp(dir=setup.folder))))

    @property
    def root(self) -> Path:
        return self.config.root

    def statements(self) -> Iterator[tuple[str, Source, Statement]]:
        """Those of the functions that read the format, as its `subject.yml` lists them."""
        reading = yaml.safe_load((ROOT / "specs" / self.name / "subject.yml").read_text(encoding="utf-8"))["reading"]
        layout = locate_head(self.config, self.config.subjects[self.name])
        for key in layout.files:
            patterns = [p if "::" in p else f"{p}::*" for p in reading if fnmatchcase(key, "src/" + p.split("::")[0])]
            if patterns and (source := layout.source(key)):
                for scope, statements in source.functions.items():
                    if any(fnmatchcase(f"{key}::{scope}", f"src/{pattern}") for pattern in patterns):
                        yield from ((key, source, statement) for statement in statements)

    def plant(self, seed: int) -> Fault:
        """A random fault, whether or not any input can show it. The sound code is kept in `base`."""
        rng = Random(f"{self.name} {seed}")
        groups = [(source, faults) for key, source, one in self.statements() if (faults := faults_of(key, one))]
        source, faults = rng.choice(groups)
        shutil.copytree(self.root / "src", self.base, symlinks=True)
        (self.root / (fault := rng.choice(faults)).file).write_text(fault.planted(source), encoding="utf-8")
        return fault

    @property
    def base(self) -> Path:
        return self.root.with_suffix(".base")

    def refactor(self) -> "Pull":
        """Rewrites a random assignment so that it does what it did."""
        found = [(key, source, one) for key, source, one in self.statements() if isinstance(tree_of(one), ast.Assign)]
        key, source, statement = Random(self.name).choice(found)
        node = tree_of(statement)
        assert isinstance(node, ast.Assign)
        value = node.value
        edit = Fault(key, statement, "", value, f"[({ast.unparse(value)})][0]")
        (self.root / key).write_text(edit.planted(source), encoding="utf-8")
        return self

    def command(self, *arguments: object) -> list[str]:
        return [*map(str, arguments), "--config", str(self.config.path)]

    @property
    def out(self) -> Path:
        return self.root / "compas-out"

    def run(self, *options: object, bare: bool = False) -> Any:
        """What `watched` tells of `compas run`, and its result for the subject."""
        shutil.rmtree(self.out, ignore_errors=True)
        answer = ask("watched", arguments=self.command("run", "--out", self.out, *options), bare=bare and self.name)
        return answer | {"result": json.loads((self.out / "result.json").read_bytes())["subjects"][0]}
