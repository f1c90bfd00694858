"""One seed gives one input, in any process and after any other input; else there is a warning."""

import os
import subprocess
import sys

import pytest

from compas_ci.features.extract import extract
from compas_ci.model.slices import Recipe, Slice
from compas_ci.spec.load import load
from tests.spec.helpers import generator_of, model_of, texts

PYTHON = """
import os.path, random, secrets, uuid
from collections import defaultdict
from random import Random as Dice

WORDS = {"red", "green", "blue", "pink", "grey", "teal"}
TABLE = dict.fromkeys("abcdefgh")
unseeded = random.Random()
seeded = Dice(5)

class Box:
    def __init__(self):
        self.dice = Dice()

box = Box()

def grouped():
    groups = defaultdict(set)
    groups[0].update(TABLE)
    return list(groups[0])

def reseeding():
    random.seed()
    return random.random()

def chances():
    return [
        unseeded.random(), seeded.random(), box.dice.random(), Dice().random(), random.SystemRandom().random(),
        os.urandom(8), secrets.token_hex(), secrets.randbelow(2**60), uuid.uuid4(), reseeding(),
    ]

def orders():
    return [
        WORDS, list(WORDS | {"x"}), list(frozenset(TABLE)), {word * 2 for word in WORDS}.pop(), grouped(),
        list(TABLE.keys() - "a"), list(WORDS.union("yz")), hash("a"), list({(word, None) for word in WORDS}),
    ]
"""
SPEC = PYTHON + '<start> ::= r".*" := ";".join(map(repr, chances() + orders()))\n'


def test_processes_with_other_hashes_give_the_same_inputs(tmp_path):
    (tmp_path / "all.fan").write_text(SPEC)
    for hashes in "12":
        command = [sys.executable, "-m", "compas_ci", "generate", "all.fan", "-n", "2", "-d", hashes]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": hashes}, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
    first, second = ([path.read_text() for path in sorted((tmp_path / name).glob("0*"))] for name in "12")
    assert first == second
    chances = [text.split(";")[:10] for text in first]
    assert all(one != other for one, other in zip(*chances, strict=True))


@pytest.mark.parametrize(
    "spec", [SPEC, 'import random\n<start> ::= r"[0-9]{4}"\nwhere int(<start>) < random.random() * 3000']
)
def test_an_input_does_not_depend_on_those_before_it(spec):
    backwards = generator_of(spec)
    made = [backwards.make(Recipe(0, Slice(), index)).data.decode() for index in reversed(range(6))]
    assert made[::-1] == texts(spec, count=6)


def test_a_set_is_still_a_set():
    code = "str([isinstance({'a'}, set), {'a'} == frozenset('a'), {frozenset('a'): 1}[frozenset('a')], set(), {9, 1}])"
    spec = f'def show():\n    return {code}\n<start> ::= r".*" := show()'
    assert texts(spec, count=1) == [str([True, True, 1, set(), {9, 1}])]


@pytest.mark.parametrize(
    ("imports", "code", "cause"),
    [
        ("import time", "time.time_ns()", "time.time_ns"),
        ("import time", "time.strftime('%Y')", "time.strftime"),
        ("from datetime import datetime as moment", "moment.now()", "datetime.datetime.now"),
        ("import gzip", "gzip.compress(b'a')", "gzip.compress"),
        ("import gzip, time", "[gzip.compress(b'a', mtime=0), time.strftime('%Y', time.gmtime(0))]", None),
    ],
)
def test_what_cannot_repeat_gets_a_warning(imports, code, cause):
    warnings = model_of(f'{imports}\ndef make():\n    return {code}\n<start> ::= r".*" := str(make())').warnings
    assert [f"uses `{cause}()`." in warning for warning in warnings] == ([True] if cause else [])


def test_a_module_beside_the_spec_gets_a_warning(tmp_path):
    (tmp_path / "beside.py").write_text("import os\nKEY = os.urandom(4)\nWORDS = list({'a', 'b'})\n")
    (tmp_path / "main.fan").write_text('import beside\n<start> ::= "a"\n')
    (warning,) = extract(load("main.fan", tmp_path)).warnings
    assert "`os.urandom()` in beside.py, the order of a set in beside.py" in warning
