"""Base and head each run their own code, or the run stops and says why."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import FILE, PARSER, Repo

FAULT = ("    level = int(digits, 16)\n", "    level = 1 // 0\n")
EDITABLE_FINDER = """\
import importlib.machinery, sys
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return importlib.machinery.PathFinder.find_spec(name, [{src!r}]) if name == "kv" else None
sys.meta_path.insert(0, Finder)
"""


def install(repo, site, how):
    if how == "wheel":
        shutil.copytree(repo.root / "src/kv", site / "kv")
    elif how == "editable path":
        (site / "kv.pth").write_text(str(repo.root / "src"))
    else:
        (site / "kv_finder.py").write_text(EDITABLE_FINDER.format(src=str(repo.root / "src")))
        (site / "kv.pth").write_text("import kv_finder")


@pytest.mark.parametrize("how", ["wheel", "editable path", "editable finder"])
@pytest.mark.parametrize("sources", ["    pythonpath: [src]\n    sources: [src/kv]\n", "    sources: [kv]\n"])
def test_an_installed_copy_serves_neither_side(repo, site, how, sources):
    install(repo, site, how)
    repo.edit("    pythonpath: [src]\n    sources: [src/kv]\n", sources, "compas.yml")
    repo.commit()
    repo.edit(*FAULT)
    (finding,) = repo.run(status=1, inputs=30)["findings"]
    assert finding["new"] is True
    assert finding["base"].startswith("returns")


def test_a_change_that_only_an_installed_copy_could_run_is_refused(repo, site):
    install(repo, site, "wheel")
    (repo.root / "python").mkdir()
    repo.git("mv", "src/kv", "python/kv")
    repo.edit("    pythonpath: [src]\n    sources: [src/kv]\n", "    sources: [kv]\n", "compas.yml")
    repo.commit()
    repo.edit(*FAULT, "python/kv/parser.py")
    repo.run(status=2)
    assert "installed copy" in repo.output


def test_a_harness_that_loads_the_heads_file_by_path_is_refused(repo):
    repo.write(
        "fuzz/harness.py",
        "import importlib.util, pathlib, sys\n"
        "path = pathlib.Path(__file__).parent.parent / 'src/kv/parser.py'\n"
        "spec = importlib.util.spec_from_file_location('parser_by_path', path)\n"
        "sys.modules[spec.name] = kv = importlib.util.module_from_spec(spec)\n"
        "spec.loader.exec_module(kv)\n"
        "def read(data):\n    return kv.loads(data.decode('latin-1'))\n",
    )
    repo.commit()
    repo.edit(*FAULT)
    repo.run(status=2)
    assert "on the base, `parser_by_path` came from" in repo.output


def test_stale_bytecode_is_not_run(repo):
    path = repo.root / FILE
    subprocess.run([sys.executable, "-m", "compileall", "-q", "src"], cwd=repo.root, check=True)
    stamp = path.stat()
    repo.edit("int(digits, 16)", "int(digits, 10)")
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns + 1))
    assert repo.run(status=1, inputs=30)["findings"][0]["head"].startswith("ValueError")


def test_an_ignored_generated_file_is_lent_to_the_base(repo):
    repo.write(".gitignore", "_version.py\n")
    repo.write("src/kv/_version.py", "VERSION = 1\n")
    repo.write("src/kv/__init__.py", repo.read("src/kv/__init__.py") + "from kv._version import VERSION\n")
    repo.commit()
    repo.edit(*FAULT)
    assert repo.run(status=1, inputs=30)["compared"] == "results"


def test_a_new_harness_that_the_base_cannot_load_compares_outcomes_only(repo):
    repo.write("src/kv/__init__.py", repo.read("src/kv/__init__.py") + "parse = loads\n")
    repo.write(
        "fuzz/harness.py", "from kv import parse\ndef read(data):\n    return {'all': parse(data.decode('latin-1'))}\n"
    )
    subject = repo.run(status=0)
    assert (subject["compared"], subject["findings"]) == ("outcomes", [])
    repo.edit(*FAULT)
    assert repo.run(status=1)["findings"][0]["new"] is True


def test_without_a_usable_base_nothing_is_called_new(repo):
    repo.git("checkout", "--quiet", "--orphan", "empty")
    repo.git("rm", "-rq", "--cached", ".")
    repo.git("commit", "--quiet", "--allow-empty", "-m", "nothing yet")
    repo.edit(*FAULT)
    subject = repo.run(status=0)
    assert [finding["new"] for finding in subject["findings"]] == [None]
    assert "no base to compare with" in repo.comment


@pytest.mark.parametrize("options", [["--depth=2"], ["--filter=blob:none"], ["--depth=2", "worktree"]])
def test_shallow_and_blobless_clones_and_worktrees(repo, tmp_path, options):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.commit("older")
    repo.edit(*FAULT)
    repo.commit()
    repo.git("clone", "--quiet", options[0], repo.root.as_uri(), str(tmp_path / "my clone"))
    clone = Repo(tmp_path / "my clone")
    if "worktree" in options:
        clone.git("worktree", "add", "--quiet", "--detach", str(tmp_path / "árbol"))
        clone = Repo(tmp_path / "árbol")
    assert clone.run(status=1, base="HEAD~1", inputs=30)["plan"]["features"] == ["value=colour"]


def test_a_sha256_repository_with_the_config_in_a_subfolder(repo, tmp_path):
    top = Repo.create(tmp_path / "top", "--object-format=sha256")
    shutil.copytree(repo.root, top.root / "libs/kv", ignore=shutil.ignore_patterns(".git"))
    top.commit()
    inner = Repo(top.root / "libs/kv")
    inner.edit(*FAULT)
    assert inner.run(status=1, inputs=30)["changed"][0]["file"] == FILE
    assert inner.plan("--diff", "-", stdin=top.git("diff"))["features"] == ["value=colour"]


def test_the_base_is_the_merge_base(repo):
    repo.git("checkout", "--quiet", "-b", "feature")
    repo.git("checkout", "--quiet", "main")
    repo.edit("    return body, rest", "    return body.upper(), rest")
    repo.commit("someone else's")
    repo.git("checkout", "--quiet", "feature")
    repo.edit(*FAULT)
    assert repo.plan("--base", "main")["features"] == ["value=colour"]


def test_sources_in_a_submodule(repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    shutil.move(repo.root / "src/kv", library.root / "kv")
    library.commit()
    repo.git("rm", "-rq", "src")
    shutil.rmtree(repo.root / "src", ignore_errors=True)
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", str(library.root), "src")
    repo.commit()
    repo.write(FILE, PARSER.replace(*FAULT))
    Repo(repo.root / "src").commit()
    subject = repo.run(status=1)
    assert (subject["plan"]["mode"], subject["findings"][0]["new"]) == ("all", True)


def test_an_unknown_base_is_an_error(repo):
    repo.run(status=2, base="nope")
    assert "`nope` is not a commit" in repo.output


def rename_the_entry_point(repo):
    for name in ("src/kv/__init__.py", FILE, "fuzz/harness.py"):
        repo.write(name, repo.read(name).replace("loads", "parse"))


def test_a_renamed_entry_point_hides_no_regression(repo):
    rename_the_entry_point(repo)
    repo.edit("    if not quote:", "    if not quote or not body:")
    subject = repo.run(status=1)
    assert (subject["compared"], subject["findings"][0]["kind"]) == ("outcomes", "rejected")


def test_a_renamed_entry_point_is_not_blamed_for_an_old_crash(repo):
    repo.edit(*FAULT)
    repo.commit()
    rename_the_entry_point(repo)
    assert [finding["new"] for finding in repo.run(status=0)["findings"]] == [False]


def test_a_typo_in_the_harness_is_not_taken_for_an_old_crash(repo):
    repo.edit("    return kv", "    if b'$' in data:\n        kv.lodas(data)\n    return kv", "fuzz/harness.py")
    repo.run(status=2)
    assert "harness.py:6: AttributeError" in repo.output
    repo.commit()
    repo.edit("text[1:3]", "text[1:][:2]")
    repo.run(status=0)
    assert "The harness itself fails at `harness.py:6`" in repo.comment


def test_a_new_value_that_is_never_accepted_is_named(repo):
    repo.edit('"yes" | "no"', '"yes" | "no" | "maybe"', "fuzz/kv.fan")
    repo.run(status=0)
    assert "No valid input with `flag=maybe` was accepted." in repo.comment


def test_our_own_output_is_never_a_source(repo):
    repo.edit(*FAULT)
    assert repo.compas("run", "--base", "HEAD", "--inputs", 20, "--out", "src/kv/out").status == 1
    assert "regression.py" not in repo.compas("map", "check").output
