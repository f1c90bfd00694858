"""`compas init` on a project that has tests, and no grammar."""

import pytest

from compas_ci.config import load_config
from compas_ci.languages.python.usage import GAP, uses_in
from compas_ci.scaffold.candidates import candidates
from compas_ci.scaffold.offers import Offer
from tests.inputs.conftest import TESTS
from tests.support import PARSER, Repo

WORDS = "".join(f"check({text!r})\n" for text in ("a b", "1 c", "d 2 3", "4", "e f g", "?", "h ? i"))
LEXER = """
def _word(text):
    if text == "?":
        raise ValueError("no word")
    if text.isdigit():
        return int(text)
    return text
"""


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "repo")


def init(repo, code=None, tests=WORDS):
    """Returns the subject, and the harness."""
    if code:
        repo.write("words/__init__.py", LEXER + code)
        repo.write("tests/test_words.py", tests)
    done = repo.compas("init")
    assert done.status == 0, done.output
    repo.output = done.output
    harness = repo.root / ".compas/harness.py"
    return load_config(repo.root).only(()), harness.read_text() if harness.exists() else None


def test_a_class_that_is_named_like_a_file_is_tried_by_its_keyword():
    offer = Offer("song", "SongFile", "class", "song", "SongFile", parameters=("filename", "file"))
    assert [one.draft.expression for one in candidates([offer], [], ["song"], [])] == [f"song.SongFile(file={GAP})"]


def test_from_nothing_to_a_first_comment(repo):
    repo.write("src/kv/__init__.py", "from kv.parser import KvError, loads\n")
    repo.write("src/kv/parser.py", PARSER)
    repo.write("tests/test_kv.py", TESTS)
    repo.write("examples/one.kv", "plain\nz=9\n")
    repo.write("data/table.csv", "a,b\n")
    subject, harness = init(repo)
    assert (subject.name, subject.spec, subject.tests) == ("kv", "", ("tests", "examples"))
    assert subject.rejects == ("kv.KvError", "UnicodeDecodeError")
    assert "return kv.loads(data.decode())" in harness
    assert "accepts 13 of 14 samples tried" in repo.output and "statements in the package's functions" in repo.output
    assert repo.compas("map", "build", "--inputs", 400, "-j", 1).status == 0
    repo.commit()
    repo.edit('"[0-9a-f]{2}"', '"[0-9]{2}"')
    assert repo.run(status=1, inputs=100)["findings"][0]["kind"] == "rejected"


def test_a_lazy_reader_of_a_file_with_a_built_in_error(repo):
    code = "def scan(stream):\n    for word in stream.read().decode().split():\n        yield _word(word)\n"
    subject, harness = init(repo, code)
    assert "return list(words.scan(io.BytesIO(data)))" in harness
    assert subject.rejects == ("ValueError",)


def test_an_own_error_is_not_taken_for_its_built_in_namesake(repo):
    repo.write("words/errors.py", "class SyntaxError(Exception): pass\n")
    repo.write("words/_inner.py", "class Retry(Exception): pass\n")
    code = "from words import errors\ndef parse(data):\n    if b'?' in data:\n        raise errors.SyntaxError\n"
    assert init(repo, f"{code}    return data.split()\n")[0].rejects == ("words.errors.SyntaxError",)


def test_a_fault_is_named_and_is_no_refusal(repo):
    subject, _ = init(repo, "def parse(text):\n    return _word(text.split(' ')[1] + '!')\n")
    assert "IndexError" not in subject.rejects and "It raises IndexError on 2" in repo.output


def test_a_step_of_the_parser_does_not_win_by_a_few_more_statements(repo):
    code = """
def parse(text):
    return list(map(_word, text.split(" ")))
def parse_pair(text):
    words = parse(text)
    return words[0], words[1] + words[1], words[2 % len(words)] + 1 if len(words) > 2 else 0
"""
    assert "words.parse(" in init(repo, code)[1]


def test_the_tests_show_a_call_that_no_name_does(repo):
    code = "class Mill:\n    def __init__(self, gap): self.gap = gap\n"
    code += "    def grind(self, text, fine): return [_word(one) for one in text.split(self.gap)]\n"
    tests = "from words import Mill\nmill = Mill(' ')\n" + WORDS.replace("check", "mill.grind").replace(")", ", 1)")
    assert "words.Mill(' ').grind(data.decode(), 1)" in init(repo, code, tests)[1]


NODE = """
class Node:
    def __init__(self, value, parent=None):
        self.value, self.parent, self._born = value, parent, __import__("time").time_ns()
{}
def parse(text):
    top = Node([])
    top.value += [Node(_word(word), top) for word in text.split(" ")]
    return top
"""


@pytest.mark.parametrize(
    ("method", "view"),
    [
        ("    def to_list(self): return [node.value for node in self.value]", "result.to_list()"),
        ("    def __repr__(self): return f'Node({self.value})'", "repr(result)"),
        ("    def __repr__(self): return 'a node'", "public(result, set())"),
    ],
    ids=["method", "repr", "fields"],
)
def test_the_result_is_steady_and_tells_inputs_apart(repo, method, view):
    assert f"return {view}" in init(repo, NODE.format(method))[1]
    assert "vary" not in repo.output


def test_python_is_preferred_to_what_may_be_compiled(repo):
    repo.write("words/_slow.py", f"{LEXER}\ndef loads(text):\n    return list(map(_word, text.split(' ')))\n")
    repo.write("words/_fast.c", "")
    code = "try:\n    from ._fast import loads\nexcept ImportError:\n    from ._slow import loads\n"
    assert "words._slow.loads(data.decode())" in init(repo, code)[1]


def test_a_parser_may_be_built_on_first_use_and_try_to_keep_a_cache(repo):
    code = """
import functools, time
def _build():
    end = time.process_time() + 0.11
    while time.process_time() < end:
        pass
    try:
        open("parser.cache", "w").close()
    except OSError:
        pass
    return _word
_parser = functools.cache(_build)
def parse(text):
    return list(map(_parser(), text.split(" ")))
def load(text):
    return [text]
"""
    assert "words.parse(" in init(repo, code)[1]


@pytest.mark.parametrize("effect", ["open('written', 'w')", "open(text)", "__import__('os').remove('kept')"])
def test_a_call_that_does_more_than_read_is_stopped_and_dropped(repo, effect):
    code = f"""
def parse(text):
    return text.split(" ")
def load(text):
    try:
        {effect}
    except BaseException:
        pass
    return list(map(_word, parse(text)))
"""
    repo.write("kept", "")
    assert "words.parse(" in init(repo, code)[1]
    assert (repo.root / "kept").exists() and not (repo.root / "written").exists()


def test_an_atheris_harness_is_tried_too(repo):
    fuzzer = "import atheris, words\ndef TestOneInput(data):\n    words.{}(data.decode())\n"
    code = "def parse(text):\n    return text.split(' ')\ndef deep(text):\n    return list(map(_word, parse(text)))\n"
    repo.write("fuzz/one.py", fuzzer.format("parse"))
    assert init(repo, code)[0].harness == ".compas/harness.py:read"
    assert "The Atheris harness fuzz/one.py reaches 1 " in repo.output
    repo.git("clean", "-fdq", "compas.yml", ".compas")
    repo.write("fuzz/two.py", fuzzer.format("deep"))
    subject, harness = init(repo)
    assert (subject.harness, subject.tests, harness) == ("fuzz/two.py:TestOneInput", ("tests",), None)


def test_two_sample_files_are_enough(repo):
    repo.write("tests/samples/a.txt", "a 1")
    repo.write("tests/samples/b.txt", "b")
    subject, harness = init(repo, "def parse(text):\n    return list(map(_word, text.split(' ')))\n", tests="")
    assert subject.tests == ("tests",)
    assert "words.parse(" in harness


def test_the_tests_are_kept_for_a_harness_that_is_left_to_the_user(repo):
    subject, _ = init(repo, "def parse(text, table):\n    return table[text]\n")
    assert "Found no call" in repo.output
    assert (subject.spec, subject.tests) == ("", ("tests",))


def test_once_the_time_is_up_the_first_call_that_works_is_taken(repo, monkeypatch):
    monkeypatch.setattr("compas_ci.scaffold.contest._SECONDS", -1)
    code = "def load(text):\n    return text.no\ndef parse(text):\n    return text.split(' ')\n"
    code += "def scan(text):\n    return list(map(_word, parse(text)))\n"
    assert "words.parse(" in init(repo, code)[1]


def test_a_package_that_does_not_import_is_named(repo):
    subject, _ = init(repo, "import not_installed\ndef parse(text: str): pass\n")
    assert "Nothing was tried" in repo.output and "not_installed" in repo.output
    assert (subject.spec, subject.tests) == ("", ("tests",))


def test_the_workflows_check_out_a_submodule_among_the_tests(repo):
    repo.write(".gitmodules", '[submodule "suite"]\n path = tests/suite\n[submodule "b"]\n path = docs/theme\n')
    (repo.root / "tests/suite").mkdir(parents=True)
    init(repo, "def parse(text):\n    return text.split(' ')\n")
    assert "submodules: recursive" in repo.read(".github/workflows/compas.yml")
    assert "The submodule tests/suite is empty" in repo.output and "theme" not in repo.output


def test_tests_inside_the_package_are_not_its_code(repo):
    repo.write("words/__init__.py", f"{LEXER}\ndef parse(text):\n    return list(map(_word, text.split(' ')))\n")
    repo.write("words/tests/test_words.py", f"{WORDS}def check(text):\n    return text\n")
    assert init(repo)[0].tests == ("words/tests",)
    assert "6 of the 6 statements" in repo.output
    repo.commit()
    repo.edit("return text", "return [text]", "words/tests/test_words.py")
    assert repo.plan()["mode"] == "none"


@pytest.mark.parametrize(
    ("code", "call", "inputs"),
    [
        ("import p.m as m\nm.f('abc', 'x', strict=True)", "p.m.f(_, 'x', strict=True)", [b"abc"]),
        ("from p import *\nimport io\ntext = 'a' * 2\nf(io.StringIO(text), log=print)", "p.f(_)", [b"aa"]),
        ("import p\ndef test(text):\n    p.load(text, p.Safe)", "p.load(_, p.Safe)", []),
        ("import p\ndef up(self):\n    self.r = p.R(2)\ndef t(self):\n    self.r.go(b'1')", "p.R(2).go(_)", [b"1"]),
        ("from p import f\ndef test(f):\n    f('a')", None, None),
        ("from other import f\nf('a')", None, None),
    ],
    ids=range(6),
)
def test_the_calls_of_test_code(tmp_path, code, call, inputs):
    (tmp_path / "test.py").write_text(code)
    found = [(use.expression.replace(GAP, "_"), list(use.inputs)) for use in uses_in(tmp_path / "test.py", "p")]
    assert found == ([(call, inputs)] if call else [])


@pytest.mark.parametrize(
    ("writer", "call"),
    [
        ("def dumps(words):\n    return ' '.join(map(str, words))\n", "return words.dumps(result)"),
        ("def save(words, file):\n    file.write(' '.join(map(str, words)).encode())\n", "words.save(result, output)"),
        ("def dumps(words):\n    return '?'\n", None),
        ("def dumps(words):\n    open('copy', 'w').close()\n    return 'a'\n", None),
    ],
)
def test_a_writer_is_offered_if_its_output_can_be_read(repo, writer, call):
    subject, harness = init(repo, f"def loads(text):\n    return [_word(word) for word in text.split()]\n{writer}")
    assert subject.rewrite == (".compas/harness.py:rewrite" if call else "")
    assert (call in harness) if call else ("rewrite" not in harness)
    assert not (repo.root / "copy").exists()


RETURNING = """
def parse(text):
    if not text.endswith(";"):
        return None, "no end"
    return [_word(word) for word in text[:-1].split()], None
"""
RAISING = """
def loads(text):
    words, error = parse(text)
    if error:
        raise ValueError(error)
    return words
"""
ENDED = "".join(
    f"check({text!r})\n" for text in ("a b;", "1 c;", "d 2 3;", "4;", "e f g;", "h i", "j 5", "k l m", "6 n")
)


def test_a_call_that_raises_its_errors_beats_one_that_returns_them(repo):
    filler = "".join(f"    word = word{number} = text\n" for number in range(90))
    code = RETURNING.replace("(text):\n", f"(text):\n{filler}") + RAISING
    assert "words.loads(" in init(repo, code, ENDED)[1]


def test_a_call_that_refuses_nothing_is_pointed_out(repo):
    init(repo, RETURNING, ENDED)
    assert "It refused nothing. If it returns its errors" in repo.output
