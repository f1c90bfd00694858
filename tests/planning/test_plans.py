"""Every row of the table "From a change to a plan" in docs/selection.md."""

import pytest

from tests.support import FILE

LEVEL = "    level = int(digits, 16)\n"
COLOUR, LIST, FLAG = ["value=colour"], ["value=list"], ["value=flag"]


@pytest.mark.parametrize(
    ("old", "new", "slices"),
    [
        pytest.param("int(digits, 16)", "int(digits, 17)", [COLOUR], id="a line of one feature"),
        pytest.param(LEVEL, LEVEL + "    level += 1\n", [COLOUR], id="a new line"),
        pytest.param(LEVEL, "", [COLOUR], id="a deleted line"),
        pytest.param(LEVEL, "    level = int(\n        digits,\n        17,\n    )\n", [COLOUR], id="multi-line"),
        pytest.param("return FLAGS[word]", "return not FLAGS[word]", [FLAG], id="a cached function"),
        pytest.param("@functools.lru_cache", "@functools.cache", [FLAG], id="a decorator"),
        pytest.param("def parse_list(text):", "def parse_list(text, depth=1):", [LIST], id="a default"),
        pytest.param('"no": False', '"no": None', [FLAG], id="a table"),
        pytest.param("-?[0-9]+", "-?[0-8]+", [["value=number"]], id="a regex"),
        pytest.param(LEVEL, "    import binascii\n" + LEVEL, [COLOUR], id="a lazy import"),
        pytest.param("key.upper()", "key.title()", [["mode=loud"]], id="a block"),
        pytest.param(
            LEVEL + '    return ("grey", level), text[3:]\n',
            '    return shade(digits), text[3:]\n\n\ndef shade(digits):\n    return "grey", int(digits, 16)\n',
            [COLOUR],
            id="a new function",
        ),
    ],
)
def test_slices(repo, old, new, slices):
    repo.edit(old, new)
    plan = repo.plan()
    assert (plan["mode"], plan["slices"]) == ("slices", slices)
    assert all(reason["file"] == FILE and reason["lines"] for reason in plan["reasons"])


def test_an_error_line_selects_the_feature_whose_mutants_reach_it(repo):
    repo.edit("unclosed text", "open text")
    assert "value=text" in repo.plan()["features"]


def test_a_line_that_every_input_passes_selects_the_cover(repo):
    repo.edit("    pairs = []\n", "    pairs = list()\n")
    plan = repo.plan()
    assert (plan["mode"], plan["features"]) == ("cover", [])
    assert 1 <= len(plan["slices"]) <= 2


def test_a_changed_condition_takes_its_arms(repo):
    repo.edit('if text.startswith("\'"):', 'if text[:1] == "\'":')
    plan = repo.plan()
    assert (plan["mode"], plan["slices"][0]) == ("cover", ["value=text"])


def test_indenting_a_statement_is_a_change(repo):
    repo.edit("        pairs.append((key, value))", "            pairs.append((key, value))")
    assert repo.plan()["mode"] != "none"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (LEVEL, "    # Two digits.\n" + LEVEL),
        (LEVEL, "    level = int(\n        digits,  # hex\n        0x10,\n    )\n"),
        ('"""Lines of `key=value`."""', '"""Other words."""'),
        ('("grey", level)', "('grey', level)"),
        ("def parse_list(text):\n", 'def parse_list(text):\n    """A docstring."""\n'),
    ],
)
def test_comments_and_layout_select_nothing(repo, old, new):
    repo.edit(old, new)
    assert repo.plan()["mode"] == "none"


@pytest.mark.parametrize(
    ("name", "content", "mode"),
    [
        ("README.md", "Other.\n", "none"),
        ("src/kv/README.md", "Other.\n", "none"),
        ("tests/test_it.py", "x = 1\n", "none"),
        ("src/kv/table.json", "{}", "cover"),
        ("requirements.txt", "six\n", "cover"),
        ("fuzz/kv.fan", '<start> ::= "plain"\n', "cover"),
        ("fuzz/harness.py", "import kv\nread = kv.loads\n", "all"),
        (FILE, "def broken(:\n", "all"),
    ],
)
def test_other_files(repo, name, content, mode):
    repo.write(name, content)
    assert repo.plan()["mode"] == mode


def test_other_line_ends_are_no_change(repo):
    for name in (FILE, "fuzz/kv.fan", "fuzz/harness.py", "compas.yml"):
        repo.write(name, repo.read(name).replace("\n", "\r\n"))
    assert repo.plan()["mode"] == "none"


def test_an_included_spec_counts_as_the_spec(repo):
    repo.write("fuzz/more.fan", '<plain> ::= "plain\\n"\n')
    repo.write("fuzz/kv.fan", 'include("more.fan")\n' + repo.read("fuzz/kv.fan"))
    repo.commit()
    repo.write("fuzz/more.fan", "# Nothing.\n")
    assert repo.plan()["mode"] == "cover"


@pytest.mark.parametrize(
    ("old", "new", "mode", "features"),
    [
        ('"yes" | "no"', '"yes" | "no" | "maybe"', "slices", ["flag=maybe"]),
        ('"$" r', '"#" r', "slices", ["value=colour"]),
        ("<colour> ::=", 'where str(<flag>) != "no"\n<colour> ::=', "all", []),
    ],
)
def test_an_edited_spec_selects_the_values_that_changed(repo, old, new, mode, features):
    line = repo.line(old, "fuzz/kv.fan")
    repo.edit(old, new, "fuzz/kv.fan")
    plan = repo.plan()
    assert (plan["mode"], plan["features"]) == (mode, features)
    assert plan["reasons"][0]["lines"] == [line] * len(features)


def test_an_arm_that_is_written_anew_keeps_its_values(repo):
    repo.edit("return parse_colour(text)", "text = text[:]\n        return parse_colour(text + '')")
    plan = repo.plan()
    assert (plan["mode"], plan["features"]) == ("slices", ["value=colour"])


def test_a_changed_subject_in_the_config_selects_all(repo):
    repo.write("compas.yml", "# A comment.\n" + repo.read("compas.yml"))
    assert repo.plan()["mode"] == "none"
    repo.edit("[src/kv]", "[src/kv/__init__.py]", "compas.yml")
    assert repo.plan()["mode"] == "all"


def test_unreached_code_and_a_missing_map_select_all(repo):
    repo.edit('f"{key}={value}"', 'f"{key}:{value}"')
    plan = repo.plan()
    assert plan["mode"] == "all"
    assert COLOUR in plan["slices"]
    assert FLAG in plan["slices"]
    repo.git("rm", "-q", "maps/kv.json")
    repo.commit()
    repo.edit("int(digits, 16)", "int(digits, 17)")
    assert "no map" in repo.plan()["reasons"][0]["text"]


def test_an_old_map_follows_renamed_files_and_functions(repo):
    repo.git("mv", FILE, "src/kv/reader.py")
    repo.write("src/kv/__init__.py", "from kv.reader import KvError, loads\n")
    text = repo.read("src/kv/reader.py").replace("parse_colour", "read_colour")
    repo.write("src/kv/reader.py", "import os\n\n" + text.replace(LEVEL, "    digits = digits.lower()\n" + LEVEL))
    assert repo.plan()["mode"] == "cover"
    repo.commit()
    assert "knows 9" in repo.compas("map", "check").output
    repo.edit("digits.lower()", "digits.upper()", "src/kv/reader.py")
    plan = repo.plan()
    assert (plan["mode"], plan["slices"]) == ("slices", [COLOUR])
    assert 90 <= plan["fit"] < 100


def test_a_function_moved_to_another_file_keeps_its_feature(repo):
    text = repo.read(FILE)
    start, end = text.index("def parse_colour"), text.index("def parse_list")
    repo.write("src/kv/colours.py", "import re\n\n\n" + text[start:end])
    repo.write(FILE, text[:start] + "from kv.colours import parse_colour\n" + text[end:])
    assert "value=colour" in repo.plan()["features"]
    repo.commit()
    repo.edit("int(digits, 16)", "int(digits, 17)", "src/kv/colours.py")
    assert repo.plan()["slices"] == [COLOUR]


def test_an_unfit_map_selects_all(repo):
    repo.write(FILE, repo.read(FILE).replace("text", "source").replace("value", "item"))
    repo.commit()
    assert repo.compas("map", "check").status == 1
    repo.edit("int(digits, 16)", "int(digits, 17)")
    assert repo.plan()["mode"] == "all"


def test_subjects_that_share_files_are_planned_apart(repo):
    second = repo.read("compas.yml").replace("subjects:\n  kv:", "  other:").replace("[src/kv]", "[src/kv/__init__.py]")
    repo.configure(second)
    repo.edit("int(digits, 16)", "int(digits, 17)")
    assert repo.compas("select", "--base", "HEAD").output.splitlines()[::3] == ["kv: slices", "other: not affected"]


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text[:500], "not valid JSON"),
        (lambda text: text.replace(' "values": {', '<<<<<<< ours\n "values": {'), "merge conflict"),
        (lambda text: text.replace('"format": 1', '"format": 99'), "Upgrade compas-ci"),
        (lambda text: text.replace('"rate": 100', '"rate": "all"'), "`rate` must be a whole number"),
        (lambda text: text.replace('"code"', '"kode"'), "is damaged"),
        (lambda _: "[]", "no `format` number"),
    ],
)
def test_a_bad_map_gives_a_clear_message(repo, damage, said):
    repo.write("maps/kv.json", damage(repo.read("maps/kv.json")))
    repo.commit()
    repo.edit("int(digits, 16)", "int(digits, 17)")
    done = repo.compas("select", "--base", "HEAD")
    assert done.status == 2
    assert "maps/kv.json" in done.output
    assert said in done.output
