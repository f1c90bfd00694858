"""What is taken from tests and from a parser's code, with nothing run."""

import json

import pytest

from compas_ci.errors import CompasError
from compas_ci.languages.lookup import constants_of, literals_of
from compas_ci.languages.written import Likelihood
from compas_ci.samples import harvest as harvesting
from compas_ci.samples.cases import cases_in
from compas_ci.samples.harvest import LARGEST_FILE, LARGEST_SAMPLE, MOST_LABELS, harvest


def likely(found):
    return {one.data for one in found if one.likelihood == Likelihood.LIKELY}


def literals(code):
    return literals_of("test_it.py", code.encode())


def reap(root, files, entries=("tests",), before=None):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return harvest(entries, root, "compas.yml:2", before)


LITERALS = {
    "adjacent": ("f('a' 'b')", b"ab"),
    "added": ("head = 'a='\nf(head + '1' * 3)", b"a=111"),
    "appended": ("text = 'a'\ntext += 'b'", b"ab"),
    "joined": ("f('\\n'.join(['a', 'b']))", b"a\nb"),
    "formatted": ("n = 7\nf(f'a={n}' + '%s' % 'b' + '{}'.format('c'))", b"a=7bc"),
    "dedented": ("f(textwrap.dedent('''\\\n    a:\n      b\n'''))", b"a:\n  b\n"),
    "parametrised": ("@pytest.mark.parametrize('x, y', [('1', 'b')])\ndef test(x, y): f(f'{y}={x}')", b"b=1"),
    "param": ("@mark.parametrize('x', [pytest.param('1', id='one')])\ndef test(x): f('a=' + x)", b"a=1"),
    "looped": ("for x in ('1', '2'):\n    f('a=' + x)", b"a=2"),
    "field": ("class T:\n    A = 'a'\n    def test(self): f(self.A + '!')", b"a!"),
    "hex": ("f(bytes.fromhex('00 ff'))", b"\0\xff"),
    "hex table": ("@mark.parametrize('x', ['a1f6'])\ndef test(x): f(unhexlify(x))", b"\xa1\xf6"),
    "hex dump": ("f('''4d 54  # Tag\n00  # Size''', bytes.fromhex)", b"MT\0"),
    "base64": ("f(base64.b64decode('AAEC'))", b"\0\1\2"),
    "numbers": ("f(bytes((1, 2, 255)))", b"\1\2\xff"),
    "encoded": ("f('é'.encode('utf-16-le'))", b"\xe9\0"),
}


@pytest.mark.parametrize(("code", "data"), LITERALS.values(), ids=LITERALS)
def test_a_literal_is_worked_out(code, data):
    assert data in likely(literals(code))


def test_messages_and_expected_values_are_no_likely_inputs():
    code = '''
@pytest.mark.skipif(False, reason="slow")
def test_one():
    """A docstring."""
    with pytest.raises(Error, match="bad"):
        assert parse("input") == "output", "message"
    parse("[" + unknown)
'''
    assert {(one.data, one.test, one.likelihood) for one in literals(code)} == {
        (b"input", "test_one", Likelihood.LIKELY),
        (b"output", "test_one", Likelihood.DOUBTFUL),
        (b"[", "test_one", Likelihood.FRAGMENT),
    }


@pytest.mark.parametrize("code", ["f('a' * 10**9)", "f('a' * 1000000000)", "f('%1000000000d' % 1)"])
def test_no_literal_blows_up(code):
    assert all(len(one.data) < 20 for one in literals(code))


@pytest.mark.parametrize(
    ("suffix", "text", "inputs"),
    [
        (".json", '[{"section": "Tabs", "markdown": "a", "html": "<p>"}]', {b"a"}),
        (".json", '{"cases": [{"hex": "00ff"}, {"base64": "AAE="}]}', {b"\0\xff", b"\0\1"}),
        (".json", '["a{}", [["rule"]], "b{}", []]', {b"a{}", b"b{}"}),
        (".yaml", "- name: one\n  input: |\n    a\n  tree: b\n- &x {input: c}\n- *x\n", {b"a\n", b"c"}),
        (".toml", "[[case]]\nsource = 'a'\nresult = 'b'\n", {b"a"}),
        (".txt", "a\n.\nb\n.\nc\n.\n", {b"a\n", b"b\n", b"c\n"}),
        (".json", "[" * 100_000, set()),
        (".yaml", "[" * 1000, set()),
    ],
    ids=range(8),
)
def test_the_cases_of_a_table(suffix, text, inputs):
    assert likely(cases_in(suffix, text.encode())) == inputs


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("test_it.py", "def test_one():\n    f('''a\nb''')\n"),
        ("cases.json", '[\n{"input": "a\\nb"}\n]\n'),
        ("cases.yml", "- input: |-\n    a\n    b\n"),
        ("cases.toml", '[[case]]\ninput = "a\\nb"\n'),
        ("cases.test", '{"tests": [{"input": "a\\nb"}]}'),
    ],
    ids=lambda value: value if "." in value else "",
)
def test_a_byte_order_mark_and_crlf_change_no_case(tmp_path, name, text):
    saved = "\ufeff" + text.replace("\n", "\r\n")
    assert b"a\nb" in likely(reap(tmp_path, {f"tests/{name}": saved}).samples)


def test_a_sample_file_keeps_its_bytes_and_gets_its_name(tmp_path):
    (one,) = reap(tmp_path, {"tests/data/bom.kv": b"\xef\xbb\xbfa\r\n"}).samples
    assert (one.data, one.label) == (b"\xef\xbb\xbfa\r\n", "sample=bom.kv")


def test_what_is_skipped_is_counted(tmp_path):
    (tmp_path / "secret").write_text("outside")
    root = tmp_path / "project"
    (root / "tests").mkdir(parents=True)
    (root / "tests/link").symlink_to(tmp_path / "secret")
    files = {
        "tests/good.kv": "a=1",
        "tests/huge.kv": bytes(LARGEST_FILE + 1),
        "tests/large.kv": bytes(LARGEST_SAMPLE + 1),
        "tests/module.so": "x",
        "tests/test_old.py": "print 'a'",
        "tests/.hidden": "x",
        "tests/__pycache__/a.txt": "x",
        "tests/env/pyvenv.cfg": "x",
    }
    found = reap(root, files)
    assert [one.data for one in found.samples] == [b"a=1"]
    assert dict(found.skipped) == {
        "files that are no inputs": 1,
        "files that are too large": 1,
        "inputs that are too large": 1,
        "links that lead elsewhere": 1,
        "test files that do not parse": 1,
    }


def test_beyond_the_limit_every_test_keeps_an_input(tmp_path, monkeypatch):
    monkeypatch.setattr(harvesting, "MOST_SAMPLES", 4)
    tables = {f"tests/{name}.json": json.dumps([f"{name}{at}" for at in range(5)]) for name in "ab"}
    found = reap(tmp_path, tables)
    assert {"test=a", "test=b"} <= {one.label for one in found.samples}
    assert found.skipped == (("inputs beyond the limit", 8),)


def test_too_many_labels_give_way_to_their_files(tmp_path):
    many = "".join(f"def test_n{at}(): f('{at}')\n" for at in range(MOST_LABELS))
    found = reap(tmp_path, {"tests/test_many.py": many, "tests/test_few.py": "def test_one(): f('a')"})
    assert {one.label for one in found.samples} == {"test=test_many", "test=test_one"}


def test_a_changes_own_inputs_come_first_and_the_bases_stay(tmp_path):
    before = {"tests/test_it.py": lambda: b"f('kept'); f('gone')"}
    found = reap(tmp_path, {"tests/test_it.py": "f('kept'); f('a new one')"}, before=before).samples
    assert (found[0].data, found[0].is_new) == (b"a new one", True)
    assert {one.data for one in found[1:] if not one.is_new} == {b"kept", b"gone"}


def test_globs_and_an_entry_that_matches_nothing(tmp_path):
    files = {"a/x/one.kv": "1", "a/two.txt": "2"}
    assert [one.data for one in reap(tmp_path, files, ["a/**/*.kv"]).samples] == [b"1"]
    with pytest.raises(CompasError, match=r"compas\.yml:2: `b` in `tests` matches no file"):
        reap(tmp_path, {}, ["b"])


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("place", ["tests/words.dict", "words.dict"])
def test_a_dictionary_among_or_beside_the_tests(tmp_path, place, start):
    text = start + 'one="if"\r\n# "no"\r\n"\\x00\\"\\\\"\r\nlevel@1 = "é"\r\n'
    found = reap(tmp_path, {place: text, "tests/a.kv": "a"})
    assert list(found.words) == [b"if", b'\0"\\', "é".encode()]
    assert [one.data for one in found.samples] == [b"a"]


@pytest.mark.parametrize(
    ("code", "telling"),
    [
        ("if word == 'BEGIN' or word in ('do', 'od'): pass", {b"BEGIN", b"do", b"od"}),
        ("if text.startswith('<!--'): raise Error('no comment')", {b"<!--"}),
        ("if sign in '+-': pass", {b"+-", b"+", b"-"}),
        ("if code == 0x7C: pass", {b"|"}),
        ("table = {'yes': 'true'}", {b"yes"}),
        ("def chunk_IHDR(self): pass", {b"IHDR"}),
        ("re.compile(r'(inf|nan)\\b')", {b"inf", b"nan"}),
        ("re.compile('CREATE|CROSS')", {b"CREATE", b"CROSS"}),
        ("re.compile(rb'\\x89PNG[ab]')", {b"\x89PNG", b"a", b"b"}),
        ("re.compile('(')", set()),
        ("'''A docstring.'''\nlog.debug('a note')\n__all__ = ['name']", set()),
    ],
    ids=range(11),
)
def test_the_words_that_a_parser_tests_for(code, telling):
    assert {one.word for one in constants_of("parser.py", code.encode()) if one.is_telling} == telling


def test_an_alternative_of_a_pattern_gives_a_word_that_matches_it():
    words = {one.word for one in constants_of("parser.py", rb"re.compile(r'0x[0-9a-f]{2}|ORDER\s+BY')")}
    assert {b"0x00", b"ORDER BY"} <= words
