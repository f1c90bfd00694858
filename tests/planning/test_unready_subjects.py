"""Subjects whose sources are yet to be built, or that have no map."""

import shutil

from tests.support import CONFIG, FILE


def test_sources_that_only_the_build_makes(repo):
    repo.git("mv", "src/kv", "template")
    repo.write(".gitignore", "src/\n")
    repo.configure("    build: mkdir -p src/kv && cp template/*.py src/kv\n")
    assert "List what it is made from under `watch`" in repo.compas("select", "--base", "HEAD").output
    repo.configure("    watch: [template]\n")
    repo.edit("int(digits, 16)", "{}[digits]", "template/parser.py")
    assert repo.plan()["mode"] == "cover"
    assert repo.compas("matrix", "--base", "HEAD").status == 0
    assert repo.run(status=1, inputs=100)["findings"][0]["place"]["file"] == FILE
    shutil.rmtree(repo.root / "src")
    assert repo.compas("replay", next((repo.root / "compas-out/findings").iterdir())).status == 1


def test_sources_that_the_build_does_not_make_are_an_error(repo):
    repo.edit("[src/kv]", "[src/vk]\n    build: 'true'", "compas.yml")
    repo.run(status=2)
    assert "`src/vk` in `sources` is no file or folder" in repo.output


def test_why_answers_for_the_subjects_that_can(repo):
    other = CONFIG.replace("subjects:\n  kv:", "  unmapped:")
    repo.configure(other + other.replace("unmapped", "absent").replace("[src/kv]", "[not_installed]"))
    place = f"{FILE}:{repo.line('int(digits, 16)')}"
    assert "value=colour" in repo.compas("why", place).output
    (repo.root / "maps/kv.json").unlink()
    assert "kv has no map" in repo.compas("why", place).output
