"""What release 1 offered keeps working. `samples/surface-1.yml` lists it.

An addition passes. A removal, a rename, another default or something newly required fails.
"""

import inspect
import json
import math
import subprocess
import sys
from pathlib import Path

import click
import pytest
import yaml

import compas_ci
from compas_ci.cli.main import compas

TESTS = Path(__file__).parent
PINNED = yaml.safe_load((TESTS / "samples/surface-1.yml").read_text("utf-8"))
ACTION = yaml.safe_load((TESTS.parent / "action.yml").read_text("utf-8"))
# In these objects the keys are data, such as the names of files. A path has `*` for them.
KEYED_BY_DATA = {"values", "files", "files.*"}
JSON_TYPES = {dict: "object", list: "list", str: "text", int: "number", float: "number", bool: "boolean"}
OTHER_HARNESS = """\
import runpy

loads = runpy.run_path("src/kv/parser.py")["loads"]

def read(data):
    return loads(data.decode().replace("=yes", "=no"))
"""
COUNTING_TEST = """\
from compas_ci import for_inputs

@for_inputs("kv")
def test_kv(sample):
    print("input:", sample.data.hex())
"""


def find_command(words):
    command = compas
    context = click.Context(compas, **compas.context_settings)
    for word in words.split()[1:]:
        command = command.get_command(context, word)
        assert command, f"`{words}` is gone"
        context = click.Context(command, context)
    return command, context


def parameters(words):
    """Options by each of their flags, and arguments by their position, which is all that a user sees of them."""
    command, context = find_command(words)
    everything = command.get_params(context)
    arguments = [one for one in everything if isinstance(one, click.Argument)]
    found = {f"argument {position}": one for position, one in enumerate(arguments, 1)}
    return found | {flag: one for one in everything if one not in arguments for flag in one.opts + one.secondary_opts}


def describe(parameter):
    """As the sample has it, which leaves out what is false or not given."""
    info = parameter.to_info_dict()
    is_flag = info.get("is_flag")
    described = {
        "kind": "flag" if is_flag else info["type"]["name"].removesuffix(" range"),
        "default": info["default"],
        "required": info["required"],
        "many": info["multiple"] or info["nargs"] == -1,
        "min": info["type"].get("min"),
        "max": info["type"].get("max"),
    }
    return {key: value for key, value in described.items() if value is not None and value is not False}


@pytest.mark.parametrize("words", PINNED["commands"])
def test_commands(words):
    pinned = PINNED["commands"][words]
    found = {name: describe(one) for name, one in parameters(words).items()}
    for name, then in pinned.items():
        assert name in found, f"{name} is gone"
        now = found[name]
        assert now["kind"] == then["kind"], name
        assert now.get("default") == then.get("default"), name
        assert now.get("many", False) >= then.get("many", False), name
        assert now.get("min", -math.inf) <= then.get("min", -math.inf), name
        assert now.get("max", math.inf) >= then.get("max", math.inf), name
    for name, now in found.items():
        assert not now.get("required") or pinned.get(name, {}).get("required"), f"{name} is newly required"


@pytest.mark.parametrize("name", PINNED["configs"])
def test_config_keys(repo, name):
    config = PINNED["configs"][name]
    repo.write("compas.yml", yaml.safe_dump(config))
    repo.write("seeds/one.kv", "plain\na=1\n")
    repo.commit()
    planned = compas_ci.select(base="HEAD", config=repo.root)
    assert {subject["name"] for subject in planned["subjects"]} == set(config["subjects"])

    # Being accepted says something of a key only while an unknown one is refused.
    repo.write("compas.yml", yaml.safe_dump(config | {"no-such-key": 1}))
    with pytest.raises(compas_ci.CompasError, match="no-such-key"):
        compas_ci.select(base="HEAD", config=repo.root)


def test_action_inputs_and_outputs():
    defaults = {name: one.get("default", "") for name, one in ACTION["inputs"].items()}
    assert PINNED["action"]["inputs"].items() <= defaults.items()
    assert not [name for name, one in ACTION["inputs"].items() if one.get("required")]
    assert set(PINNED["action"]["outputs"]) <= set(ACTION["outputs"])


def test_pytest_options(repo):
    repo.write("test_kv.py", COUNTING_TEST)

    def inputs(seed):
        options = [f"{PINNED['pytest']['inputs']}=3", f"{PINNED['pytest']['seed']}={seed}"]
        command = [sys.executable, "-m", "pytest", "-qs", "-p", "no:hypothesispytest", *options]
        done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return [line for line in done.stdout.splitlines() if line.startswith("input:")]

    first = inputs(seed=1)
    assert len(first) == 3
    assert inputs(seed=2) != first


def fields(value, path=""):
    """Each path in a JSON value, with the type of what is there. A null has none."""
    if path and value is not None:
        yield path, JSON_TYPES[type(value)]
    if isinstance(value, list):
        for item in value:
            yield from fields(item, f"{path}[]")
    if isinstance(value, dict):
        for key, item in value.items():
            step = "*" if path in KEYED_BY_DATA else key
            yield from fields(item, f"{path}.{step}".removeprefix("."))


def write_documents(repo):
    """One of each JSON document, from a change that has a crash and a line that nothing reaches."""

    def printed(*arguments, status=0):
        done = repo.compas(*arguments)
        assert done.status == status, done.output
        return json.loads(done.output)

    repo.edit("int(digits, 16)\n", "int(digits)\n    if level > 255:\n        level = 255\n")
    repo.edit("FLAGS[word]", "not FLAGS[word]")
    repo.write("fuzz/other.py", OTHER_HARNESS)
    repo.run(status=1)
    assert repo.compas("generate", "kv", "-n", 1, "-d", "corpus").status == 0
    return {
        "result.json": json.loads(repo.read("compas-out/result.json")),
        "finding.json": [json.loads(file.read_bytes()) for file in repo.root.glob("compas-out/*/*/finding.json")],
        "map": json.loads(repo.read("maps/kv.json")),
        "select --json": printed("select", "--base", "HEAD", "--json"),
        "features --json": printed("features", "kv", "--json"),
        "matrix": printed("matrix", "--base", "HEAD"),
        "compare --json": printed(*"compare kv kv fuzz/other.py:read --inputs 60 --json".split(), status=1),
        "labels.jsonl": [json.loads(line) for line in repo.read("corpus/labels.jsonl").splitlines()],
    }


def typed_paths(document):
    """A list stands for several documents of one format."""
    several = document if isinstance(document, list) else [document]
    return {field for one in several for field in fields(one)}


def test_json_fields(repo):
    documents = write_documents(repo)
    for name, pinned in PINNED["json"].items():
        assert set(pinned.items()) - typed_paths(documents[name]) == set(), name
    for name, default in PINNED["defaults in result.json"].items():
        assert documents["result.json"][name] == default


def test_api_names():
    assert {"CompasError", *PINNED["api"]} <= set(compas_ci.__all__)
    assert issubclass(compas_ci.CompasError, Exception)
    assert isinstance(compas_ci.__version__, str)
    sample = compas_ci.Sample(b"a", ("b",))
    assert (sample.data, sample.labels, sample.options) == (b"a", ("b",), {})


@pytest.mark.parametrize("name", PINNED["api"])
def test_api_signatures(name):
    then = inspect.signature(eval(f"lambda {PINNED['api'][name]}: None")).parameters
    now = inspect.signature(getattr(compas_ci, name)).parameters
    for position, old in enumerate(then.values()):
        assert old.name in now, f"{old.name} is gone"
        new = now[old.name]
        if old.kind == old.KEYWORD_ONLY:
            assert new.kind in (new.KEYWORD_ONLY, new.POSITIONAL_OR_KEYWORD), old.name
        else:
            assert (new.kind, list(now).index(old.name)) == (old.kind, position), old.name
        if old.default is ...:
            assert new.default is not new.empty, old.name
        elif old.default is not old.empty:
            assert new.default == old.default, old.name
    for new in now.values():
        is_required = new.default is new.empty and new.kind not in (new.VAR_POSITIONAL, new.VAR_KEYWORD)
        assert new.name in then or not is_required, f"{new.name} is newly required"
