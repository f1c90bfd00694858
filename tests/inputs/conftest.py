"""The small parser of tests/support.py, with tests of its own in place of a spec."""

import shutil

import pytest

from tests.support import HARNESS, PARSER, Repo

CONFIG = """\
subjects:
  kv:
    harness: fuzz/harness.py:read
    pythonpath: [src]
    sources: [src/kv]
    rejects: [kv.KvError]
    tests: [tests]
"""

TESTS = r"""
import pytest

import kv


@pytest.mark.parametrize("text", ["plain\na=1\n", "plain\nb=-20\nc=3\n", "loud\nn=7\n", "plain\nlong=123\n"])
def test_numbers(text):
    assert kv.loads(text)


@pytest.mark.parametrize("text", ["plain\na='x'\n", "plain\nname=''\n", "loud\nt='abc'\nu='d'\n"])
def test_texts(text):
    assert kv.loads(text)


def test_flags():
    assert kv.loads("plain\non=yes\noff=no\n")
    assert kv.loads("plain\nf=no\n")


def test_colours():
    assert kv.loads("plain\nc=$1f\n")
    assert kv.loads("plain\nblack=$00\nwhite=$ee\n")


def test_lists():
    assert kv.loads("plain\nl=[1;2;]\n")
    assert kv.loads("plain\nl=[[];'a';]\n")


def test_an_unknown_mode():
    with pytest.raises(kv.KvError):
        kv.loads("quiet\na=1\n")
"""


@pytest.fixture(scope="session")
def _sampled_template(_isolated, tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("sampled") / "repo")
    repo.write("src/kv/__init__.py", "from kv.parser import KvError, loads\n")
    repo.write("src/kv/parser.py", PARSER)
    repo.write("fuzz/harness.py", HARNESS)
    repo.write("tests/test_kv.py", TESTS)
    repo.write("compas.yml", CONFIG)
    built = repo.compas("map", "build", "--inputs", "900", "-j", "1")
    assert built.status == 0, built.output
    repo.commit("base")
    return repo


@pytest.fixture
def sampled(_sampled_template, tmp_path):
    """A repository whose subject has `tests` and no `spec`, with its map and corpus committed."""
    shutil.copytree(_sampled_template.root, tmp_path / "repo")
    return Repo(tmp_path / "repo")
