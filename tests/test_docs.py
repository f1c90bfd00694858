"""The docs' commands and examples work, and the references leave nothing out."""

import dataclasses
import re
import shlex
import subprocess
import sys

import click
import pytest

import compas_ci
from benchmarks.subjects import ROOT, scratch
from compas_ci.cli.main import compas
from compas_ci.config import Config, Subject, parse_config
from compas_ci.model import result
from tests.support import Repo

PAGES = {path.name: path.read_text(encoding="utf-8") for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", PAGES[page])


def leaves(group, words=()):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from () if command.hidden else leaves(command, (*words, name))
        else:
            yield " ".join((*words, name)), command


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_configs_and_command_lines(page):
    folder = ROOT if (ROOT / page).exists() else ROOT / "docs"
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", PAGES[page]):
        assert (folder / target).exists(), target
    for text in blocks(page, "yaml"):
        if text.startswith(("subjects:", "maps:")):
            assert parse_config(text, ROOT / "compas.yml").subjects
    commands = dict(leaves(compas))
    for line in re.findall(r"(?m)^(?:\$ |    )?compas ([a-z].*)", PAGES[page]):
        (name,) = [name for name in commands if f"{line} ".startswith(f"{name} ")]
        known = {option for parameter in commands[name].params for option in parameter.opts}
        assert set(re.findall(r" (--?[a-z][a-z-]*)", line.partition(" #")[0])) <= known, line


def test_the_tour_of_the_commands(tmp_path):
    repo = Repo(scratch("toml", tmp_path).root)
    lines = [line for text in blocks("commands.md", "console") for line in text.splitlines()]
    assert len(lines) > 10
    for line in lines:
        done = repo.compas(*shlex.split(line)[2:])
        assert done.status == 0, (line, done.output)


def test_the_python_examples(tmp_path):
    (tmp_path / "test_examples.py").write_text("\n".join(blocks("api.md", "python")))
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert "2 passed" in done.stdout


def test_the_references_are_complete():
    everything = "".join(PAGES.values())
    for name, command in leaves(compas):
        assert f"`compas {name}" in PAGES["commands.md"]
        for option in (parameter for parameter in command.params if isinstance(parameter, click.Option)):
            assert any(word in everything for word in option.opts), (name, option.opts)
    keys = {field.name for kind in (Config, Subject) for field in dataclasses.fields(kind)} - {"path", "place", "name"}
    assert not [key for key in keys if f"`{key.replace('_', '-')}`" not in PAGES["config.md"]]
    kinds = (result.Result, result.SubjectResult, result.Plan, result.Finding, result.ChangedLine, result.Reason)
    fields = {field.metadata.get("key", field.name) for kind in kinds for field in dataclasses.fields(kind)}
    assert not [name for name in fields if not re.search(rf"[`.]{name}`", PAGES["formats.md"])]
    assert not [name for name in compas_ci.__all__ if f"`{name}" not in PAGES["api.md"]]
