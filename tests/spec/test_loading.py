import pytest

from compas_ci import api
from compas_ci.errors import SpecError
from compas_ci.model.grammar import Seq
from compas_ci.spec.load import load
from compas_ci.spec.locate import find_include
from compas_ci.spec.printing import Printer, print_formula
from compas_ci.spec.vacuity import Simplifier
from tests.spec.helpers import grammar_of, texts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("../not/a/spec.fan", r"test.fan:1: mismatched input '\.\.'"),
        ('<start> ::= "a"\n<b> ::= | )', "test.fan:2: "),
        ('<a> ::= "a"', "no rule for <start>"),
        ('<start> ::= <wrod>\n<word> ::= "a"', "test.fan:1: <wrod> is not defined. Did you mean `word`"),
        ('<start> ::= "a"\nwhere str(<b>) == "a"', "test.fan:2: <b> is not defined"),
        ('<start> ::= r"(a"', "regular expression"),
        ('include("missing.fan")\n<start> ::= "a"', "test.fan:1: the included file `missing.fan`"),
    ],
)
def test_a_wrong_spec_is_refused_with_its_place(text, message):
    with pytest.raises(SpecError, match=message):
        grammar_of(text)


def test_a_protocol_is_loaded_without_running_its_python(tmp_path):
    ran = tmp_path / "ran"
    grammar_of(f'open({str(ran)!r}, "w")\n<start> ::= <Client:hello>\n<hello> ::= "hi"')
    assert not ran.exists()


def test_the_including_file_has_the_last_word_and_edits_are_noticed(tmp_path):
    (tmp_path / "main.fan").write_text('<b> ::= "own"\ninclude("base.fan")\n')
    for word in ("first", "second"):
        (tmp_path / "base.fan").write_text(f'<start> ::= <a> <b>\n<a> ::= "{word}"\n<b> ::= "base"\n')
        rules = load("main.fan", tmp_path).rules
        assert (rules["a"].body.value, rules["b"].body.value) == (word, "own")


def test_standard_rules_are_marked_and_a_permutation_is_one_site():
    rules = grammar_of('<start> ::= [[ "a" "b" <digit> ]]').rules
    assert isinstance(body := rules["start"].body, Seq) and body.shuffled and len(body.items) == 3
    assert (rules["start"].standard, rules["digit"].standard) == (False, True)


def test_bits_bytes_and_text_join():
    assert set(texts('<start> ::= 0 1 0 0 0 0 0 1 b"\\xff" "é"')) == {"A\xff\xc3\xa9"}


def test_python_is_kept_as_it_was_written():
    function = "def f(x):\n    # why\n    return  x"
    grammar = grammar_of(f'{function}\n\n# a rule\n<start> ::= "a" := f("a")')
    assert grammar.statements == (("def f(x):\n    return x", function),)


@pytest.mark.parametrize(
    "body",
    [
        '("a" "b")* <n>{2,} (<n> | "c"){1,3} (<n>?){4}',
        '[[ <n> ("a" | "b") ]] 0 1 b"\\x00" \'say "\\n"\'',
        'r\'["\\d]+\' rb"[\\x00-\\xff]"',
        '<n> "a"{int(<n>)} "b"{1,int(<start>.<n>) + 1}',
        'r"[0-9]+" := str(int(<n>) * 2)',
    ],
)
def test_a_rule_prints_as_it_was_written(body):
    grammar = grammar_of(f'<start> ::= {body}\n<n> ::= "1"')
    assert Printer().rule("start", grammar.rules["start"].body) == f"<start> ::= {body}"


@pytest.mark.parametrize(
    ("clause", "rest"),
    [
        ("str(<gone>) == 'x'", True),
        ("str(<start>.<b>) == 'x'", True),
        ("forall <v> in <a>: str(<v>.<gone>) == 'x'", True),
        ("exists <v> in <gone>: str(<v>) == 'x'", False),
        ("|<gone>| + |<a>| > 1", "0 + |<a>| > 1"),
        ("str(<gone>) == 'x' and str(<start>..<b>[0:1]) == 'y'", "str(<start>..<b>[0:1]) == 'y'"),
        ("any(str(<gone>) == 'x' for <v> in *<a>)", "any(True for <v> in *<a>)"),
    ],
)
def test_what_is_left_of_a_clause_without_a_symbol(clause, rest):
    grammar = grammar_of(f'<start> ::= <a> <b>\n<a> ::= <b> | <gone>\n<b> ::= "b"\n<gone> ::= "g"\nwhere {clause}')
    left = Simplifier({"start": {"a"}, "a": {"b"}, "b": set()}).simplify(grammar.clauses[0].formula)
    assert (left if isinstance(left, bool) else print_formula(left)) == rest


def test_a_file_that_is_included_twice_runs_before_both(tmp_path):
    files = {
        "base": 'import random\nSEEN = "b"\nSIZES = [8, 16]\n<size> ::= r"[0-9]+" := str(random.choice(SIZES))',
        "left": 'include("base.fan")\nLEFT = SEEN + "l"',
        "right": 'include("base.fan")\nRIGHT = SEEN + "r"',
        "main": 'include("left.fan")\ninclude("right.fan")\n<start> ::= <size> <t>\n<t> ::= r".+" := LEFT + RIGHT',
    }
    for name, text in files.items():
        (tmp_path / f"{name}.fan").write_text(text + "\n")
    assert [sample.data for sample in api.generate(tmp_path / "main.fan", "size.SIZES=16", count=1)] == [b"16blbr"]


def test_includes_are_found_in_the_library_folder_of_macos(tmp_path, monkeypatch):
    (shared := tmp_path / "Library/Fandango/shared.fan").parent.mkdir(parents=True)
    shared.touch()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("sys.platform", "darwin")
    assert find_include("shared.fan", [tmp_path]) == shared


@pytest.mark.parametrize(
    "test",
    [
        "-X < -5",
        "X ** 2 > 30",
        "2 ** X > 40",
        "abs(X) + +X > 10",
        "~X < -6",
        "20 // X < 4 and 20 % X < 9 and 20 / X < 4",
        "1 << X > 32 and 32 >> X == 0",
        "8 & X == 8 and 1 | X == 9 and 1 ^ X > 0",
        "divmod(X, 6)[0] == 1 and round(X) > 0",
        "len(range(X)) > 5",
    ],
)
def test_a_symbol_computes_as_its_number(test):
    found = texts(f'<start> ::= <a>\n<a> ::= r"[1-9]"\nwhere {test.replace("X", "<a>")}', count=40)
    assert set(map(int, found)) == {number for number in range(1, 10) if eval(test, {"X": number})}
