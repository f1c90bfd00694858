"""The mode `none` needs proof: what looks harmless, and is not."""

import pytest

from tests.support import FILE, PARSER

LIST = "def parse_list(text):\n"
DOCUMENTED = LIST + '    """Items."""\n'


def link(repo, name, target):
    (repo.root / name).unlink(missing_ok=True)
    (repo.root / name).symlink_to(target)


def move_behind_link(repo, name, place):
    """`place` is a name in the top folder."""
    repo.git("mv", name, place)
    link(repo, name, "../" * name.count("/") + place)
    repo.commit()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("match a:\n    case None: pass", "match a:\n    case False: pass"),
        ("def f(*, a): pass", "def f(*, a=None): pass"),
        ("a = {**b}", "a = {None: b}"),
        ("def f(\n    a,\n): 'doc'", "def f(\n    a,\n    /\n): 'doc'"),
        ("a = " + "1 + " * 600 + "1", "a = " + "1 + " * 600 + "2"),
    ],
    ids=lambda text: text[-20:],
)
def test_edits_that_are_easy_to_miss(repo, old, new):
    repo.write(FILE, f"{PARSER}{old}\n")
    repo.commit()
    repo.write(FILE, f"{PARSER}{new}\n")
    assert repo.plan()["mode"] != "none"


@pytest.mark.parametrize("name", [FILE, "fuzz/harness.py"])
@pytest.mark.parametrize(
    "new",
    [
        'from __future__ import annotations\na = "é"\n'.encode("cp1252"),
        '# coding: latin-1\nfrom __future__ import annotations\na = "é"\n'.encode(),
        '# coding: nonsense\nfrom __future__ import annotations\na = "é"\n'.encode(),
        'from __future__ import annotations\na = "é"\n'.encode("utf-16"),
        '"one"\n"two"\nfrom __future__ import annotations\na = "é"\n'.encode(),
    ],
)
def test_the_same_statements_in_a_file_that_python_reads_otherwise(repo, name, new):
    repo.write(name, 'from __future__ import annotations\na = "é"\n')
    repo.commit()
    repo.write(name, new)
    assert repo.plan()["mode"] != "none"


def test_another_encoding_that_is_declared_is_no_change(repo):
    repo.write(FILE, PARSER + 'a = "é"\n')
    repo.commit()
    repo.write(FILE, f'# coding: cp1252\n{PARSER}a = "é"\n'.encode("cp1252"))
    assert repo.plan()["mode"] == "none"


@pytest.mark.parametrize("applied", [True, False])
@pytest.mark.parametrize(("old", "new"), [("b\n", "b \n"), ("utf-8", "latin-1")])
def test_a_patch_of_trailing_spaces_or_of_the_coding_line(repo, old, new, applied):
    repo.write(FILE, '# coding: utf-8\na = """é\nb\n"""\n')
    repo.commit()
    repo.edit(old, new)
    patch = repo.git("diff")
    if not applied:
        repo.git("checkout", FILE)
    assert repo.plan("--diff", "-", stdin=patch)["mode"] != "none"


@pytest.mark.parametrize(
    ("name", "code", "reader"),
    [
        ("src/kv/lexer.py", "def rule(f):\n    return f.__doc__\n", "src/kv/lexer.py"),
        ("src/kv/lexer.py", "from inspect import getdoc as text\n", "src/kv/lexer.py"),
        ("src/kv/lexer.py", "rule = vars(int)['__doc__']\n", "src/kv/lexer.py"),
        ("fuzz/harness.py", "import kv\nrule = kv.loads.__doc__\n", "fuzz/harness.py"),
        ("src/kv/lexer.py", "import os, generator\n", "`generator`"),
        ("src/kv/lexer.py", "def build():\n    from facade import build\n", "`generator`"),
        ("src/kv/lexer.py", "import not_installed\n", "`not_installed`, not installed here,"),
        ("src/kv/lexer.py", "try:\n    import not_installed\nexcept ImportError:\n    pass\n", None),
        ("src/kv/lexer.py", "import typing\nif typing.TYPE_CHECKING:\n    import generator\n", None),
        ("src/kv/lexer.py", "import plain\n# See __doc__.\n", None),
        ("src/kv/lexer.py", "def wrap(f, g):\n    g.__doc__ = f.__doc__\n", None),
        ("src/kv/lexer.py", "def rule(code):\n    return code.co_consts[0]\n", "src/kv/lexer.py"),
        ("src/kv/lexer.py", "def size(code):\n    return len(code.co_consts)\n", None),
        ("src/kv/cli.py", "USAGE = __doc__\n", None),
    ],
)
def test_a_docstring_counts_if_code_may_read_it(repo, name, code, reader):
    repo.write("generator/__init__.py", "def build(rules):\n    return [rule.__doc__ for rule in rules]\n")
    repo.write("facade.py", "from generator import build\n")
    repo.write("plain.py", "import re\n")
    repo.write(name, code)
    repo.commit()
    repo.edit(LIST, DOCUMENTED)
    reasons = [(reason["text"], reason["lines"]) for reason in repo.plan()["reasons"]]
    assert reasons == ([(f"a docstring that {reader} may read", [repo.line("Items.")])] if reader else [])


def test_a_module_that_reads_its_own_docstring(repo):
    repo.write(FILE, PARSER + "GRAMMAR = __doc__\n")
    repo.commit()
    repo.edit(LIST, DOCUMENTED)
    assert repo.plan()["mode"] == "none"
    repo.edit("Lines of", "Rows of")
    repo.edit("int(digits, 16)", "int(digits, 17)")
    assert repo.plan()["mode"] == "cover"


@pytest.mark.parametrize(
    ("name", "code", "mode"),
    [
        ("licenses.json", "", "cover"),
        ("changes/table.csv", "", "cover"),
        ("authors.txt", "", "cover"),
        ("NOTICE.json", "", "cover"),
        ("compiled.pyc", "", "cover"),
        ("rules.md", "open('rules.md')", "cover"),
        ("rules.md", "open(f'{name}.md')", "cover"),
        ("parser.pyi", "lazy.attach_stub(__name__, __file__)", "cover"),
        ("parser.pyi", "", "none"),
        ("rules.md", "# See rules.md.", "none"),
        ("LICENSE-MIT", "", "none"),
        ("Readme.txt", "", "none"),
    ],
)
def test_files_named_like_docs(repo, name, code, mode):
    repo.write("src/kv/data.py", code)
    repo.commit()
    repo.write(f"src/kv/{name}", "x\n")
    assert repo.plan()["mode"] == mode


def test_data_that_is_renamed_to_a_doc(repo):
    repo.write("src/kv/table.txt", "x\n")
    repo.commit()
    repo.git("mv", "src/kv/table.txt", "src/kv/table.md")
    assert repo.plan()["mode"] == "cover"


def test_line_ends_of_data_count_unless_git_made_them(repo):
    repo.write("src/kv/table.txt", "a\nb\n")
    repo.commit()
    repo.write("src/kv/table.txt", "a\r\nb\r\n")
    assert repo.plan()["mode"] == "cover"
    repo.git("config", "core.autocrlf", "true")
    assert repo.plan()["mode"] == "none"


@pytest.mark.parametrize(("name", "mode"), [(".", "cover"), ("src", "cover"), ("docs", "none")])
def test_new_rules_for_line_ends(repo, name, mode):
    repo.write(f"{name}/.gitattributes", "*.txt eol=crlf\n")
    assert repo.plan()["mode"] == mode


@pytest.mark.parametrize("name", ["src/kv/helper.sh", "src/kv/helper.py"])
def test_a_lost_run_bit(repo, name):
    repo.write(name, "#!/bin/sh\n")
    (repo.root / name).chmod(0o755)
    repo.commit()
    (repo.root / name).chmod(0o644)
    assert repo.plan()["mode"] == "cover"
    assert repo.plan("--diff", "-", stdin=repo.git("diff"))["mode"] == "cover"


@pytest.mark.parametrize(
    ("name", "edited"), [(FILE, "real"), ("src/kv", "real/parser.py"), ("src", "real/kv/parser.py")]
)
def test_a_source_behind_a_link_keeps_its_slices(repo, name, edited):
    move_behind_link(repo, name, "real")
    assert repo.plan()["mode"] == "none"
    repo.edit("int(digits, 16)", "int(digits, 17)", edited)
    assert repo.plan()["slices"] == [["value=colour"]]
    assert repo.plan("--diff", "-", stdin=repo.git("diff"))["slices"] == [["value=colour"]]


def test_a_crash_in_a_linked_folder_is_found_and_placed(repo):
    repo.write("shared/digits.py", "def level(text):\n    return int(text, 16)\n")
    link(repo, "src/kv/shared", "../../shared")
    link(repo, "shared/loop", ".")
    repo.edit("int(digits, 16)", "shared.level(digits)")
    repo.edit("import re\n", "import re\nimport kv.shared.digits as shared\n")
    repo.commit()
    repo.edit("int(text, 16)", "{}[text]", "shared/digits.py")
    result = repo.run(status=1, inputs=100)
    assert result["findings"][0]["place"]["file"] == "src/kv/shared/digits.py"
    assert [(line["file"], line["reached"]) for line in result["changed"]] == [("src/kv/shared/digits.py", True)]


@pytest.mark.parametrize("name", ["fuzz/harness.py", "fuzz/kv.fan", "compas.yml"])
def test_an_edit_behind_a_linked_harness_spec_or_config(repo, name):
    move_behind_link(repo, name, "real")
    repo.write("real", repo.read("real") + ("    timeout: 9\n" if name == "compas.yml" else "a = 1\n"))
    assert repo.plan()["mode"] == "all"


@pytest.mark.parametrize("name", [FILE, "src/kv", "src", "fuzz", "fuzz/harness.py", "fuzz/kv.fan"])
def test_a_link_that_leads_elsewhere_now(repo, name):
    move_behind_link(repo, name, "real")
    link(repo, "between", "real")
    link(repo, name, "../" * name.count("/") + "between")
    assert repo.plan()["mode"] == "all"
    repo.commit()
    link(repo, "between", "./real")
    assert repo.plan()["mode"] == "all"


def test_a_link_outside_the_subject_is_no_change(repo):
    link(repo, "guide.md", "README.md")
    link(repo, "shortcut", "src")
    assert repo.plan()["mode"] == "none"
