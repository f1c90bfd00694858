"""Diffs as people hand them over."""

import subprocess

import pytest

from compas_ci.changes.patch import read_patch
from compas_ci.errors import CompasError
from tests.support import FILE, PARSER

EDIT = ("int(digits, 16)", "int(digits, 17)")


@pytest.mark.parametrize("applied", [True, False])
def test_every_form_gives_the_same_plan(repo, applied):
    repo.edit(*EDIT)
    plain = repo.git("diff")
    repo.write("old.py", PARSER)
    by_diff = subprocess.run(["diff", "-u", "old.py", FILE], cwd=repo.root, capture_output=True, text=True).stdout
    forms = {
        "plain": plain.encode(),
        "colour": repo.git("diff", "--color=always").encode(),
        "no prefix": repo.git("diff", "--no-prefix").encode(),
        "other prefixes": repo.git("diff", "--src-prefix=old/", "--dst-prefix=new/").encode(),
        "no context": repo.git("diff", "-U0").encode(),
        "crlf": plain.replace("\n", "\r\n").encode(),
        "bom": plain.encode("utf-8-sig"),
        "utf-16": plain.replace("\n", "\r\n").encode("utf-16"),
        "latin-1": ("Cambió el análisis\n\n" + plain).encode("latin-1"),
        "stripped spaces": plain.replace("\n \n", "\n\n").encode(),
        "added spaces": plain.replace("\n", "  \n").encode(),
        "diff -u": by_diff.replace("old.py", f"{FILE}.orig").encode(),
        "another checkout": plain.replace("src/kv", "lib/kv").encode(),
    }
    if not applied:
        repo.git("checkout", "--quiet", FILE)
    for name, patch in forms.items():
        assert repo.plan("--diff", "-", stdin=patch)["slices"] == [["value=colour"]], name


def test_a_series_adds_up(repo):
    repo.edit(*EDIT)
    repo.commit("first\n\n--- not a file\n")
    repo.edit("    return body, rest", "    return body.upper(), rest")
    repo.commit("second")
    plan = repo.plan("--diff", "-", stdin=repo.git("format-patch", "--stdout", "-2"))
    assert sorted(plan["features"]) == ["value=colour", "value=text"]


def test_a_patch_for_another_version_is_placed_by_its_lines(repo):
    repo.edit(*EDIT)
    patch = repo.git("diff").replace("bad colour", "wrong colour").replace('"grey"', '"gray"')
    repo.git("checkout", "--quiet", FILE)
    assert repo.plan("--diff", "-", stdin=patch)["slices"] == [["value=colour"]]


def test_a_patch_finds_a_function_that_is_in_another_file_now(repo):
    repo.edit(*EDIT)
    patch = repo.git("diff").replace("parser.py", "colours.py")
    repo.git("checkout", "--quiet", FILE)
    assert repo.plan("--diff", "-", stdin=patch)["slices"] == [["value=colour"]]


def test_an_import_of_another_version_selects_the_cover(repo):
    patch = f"--- a/{FILE}\n+++ b/{FILE}\n@@ -1,1 +1,2 @@\n import older\n+import binascii\n"
    assert repo.plan("--diff", "-", stdin=patch)["mode"] == "cover"


def test_a_patch_that_fits_nothing_selects_all(repo):
    patch = f"--- a/{FILE}\n+++ b/{FILE}\n@@ -1,2 +1,2 @@\n something()\n-    other()\n+    thing()\n"
    assert repo.plan("--diff", "-", stdin=patch)["mode"] == "all"


@pytest.mark.parametrize("options", [[], ["--no-prefix"], ["--src-prefix=x/", "--dst-prefix=y/"]])
def test_awkward_names_and_contents(repo, options):
    names = ["compás.py", "b/real folder.py", "with space.py"]
    for name in names:
        repo.write(name, "a = 1\n\x0c\n-- two dashes\n")
    repo.commit()
    for name in names:
        repo.write(name, "a = 2\n\x0c\n++ two pluses")
    files = read_patch(repo.git("diff", *options).encode(), "x").files
    assert sorted(file.path for file in files) == sorted(names)
    assert files[0].hunks[0].lines[2] == (" ", "\x0c")


def test_renames_binaries_and_modes(repo):
    repo.git("mv", "README.md", "LÉEME.md")
    repo.write("src/kv/table.bin", b"\0\1")
    (repo.root / FILE).chmod(0o755)
    repo.git("add", "--all")
    files = read_patch(repo.git("diff", "--cached").encode(), "x").files
    assert [(file.old_path, file.new_path) for file in files] == [("README.md", "LÉEME.md"), (None, "src/kv/table.bin")]


@pytest.mark.parametrize(
    ("text", "said"),
    [("hello\n", "not a unified diff"), ("--- a/x\n+++ b/x\n@@ -1,9 +1,9 @@\n a\n", "x.diff:3: this hunk is shorter")],
)
def test_garbage_is_an_error(text, said):
    with pytest.raises(CompasError, match=said):
        read_patch(text.encode(), "x.diff")


def test_an_empty_diff_selects_nothing(repo):
    assert repo.plan("--diff", "-", stdin="")["mode"] == "none"
    assert "The diff is empty." in repo.compas("select", "--diff", "-", stdin="").output
