"""What a released version already does wrong is neither blamed on a change nor published."""

import re
from pathlib import Path

import pytest

from tests.jobs.test_run import LEVEL, only

OLD = "    level = int(digits, 16) + [0][int(digits, 16) // 16 < 4]\n"
"""Raises `IndexError` for low colours, which a reduction tends towards."""


def published(repo):
    return repo.output + "".join(path.read_text() for path in (repo.root / "compas-out").rglob("*") if path.is_file())


def test_reducing_a_new_crash_keeps_to_inputs_that_the_base_survives(repo):
    repo.edit(LEVEL, OLD)
    repo.commit()
    repo.edit(OLD, "    assert not digits\n" + OLD)
    finding = only(repo.run(status=1))
    assert finding["base"].startswith("returns") and finding["features"] == ["value=colour"]
    assert "IndexError" not in published(repo)


def test_a_new_crash_on_inputs_that_all_break_the_base_fails_and_is_withheld(repo):
    repo.edit(LEVEL, "    level = [][0]\n")
    repo.commit()
    repo.edit("[][0]", "{}[0]")
    finding = only(repo.run(status=1))
    assert (finding["new"], finding["input"]) == (True, None)
    assert "1 new failure only on inputs that break the base in another way" in repo.comment
    assert "Error" not in published(repo)
    assert only(repo.run("--disclose", status=1))["base"].startswith("IndexError")


def test_an_exception_taken_out_of_rejects_is_old(repo):
    repo.edit(LEVEL, OLD)
    repo.edit("[kv.KvError]", "[kv.KvError, IndexError]", "compas.yml")
    repo.commit()
    repo.edit(", IndexError", "", "compas.yml")
    assert only(repo.run(status=0))["new"] is False
    assert "IndexError" not in published(repo)


def test_an_exception_that_the_code_moves_out_of_rejects_is_new(repo):
    repo.edit("[kv.KvError]", "[ValueError]", "compas.yml")
    repo.commit()
    repo.edit("KvError(ValueError)", "KvError(Exception)")
    assert all(finding["new"] for finding in repo.run(status=1)["findings"])


def test_a_failure_with_no_usable_base_gets_no_tick(repo):
    repo.edit("import re\n", "import re\nimport missing\n")
    repo.commit()
    repo.edit("import missing\n", "")
    repo.edit(LEVEL, "    level = 1 // 0\n")
    assert only(repo.run(status=0))["new"] is None
    assert repo.comment.startswith("### ⚠️") and "1 failure of unknown age and no base" in repo.comment


def moved_to(output):
    return Path(re.search(r"moved out of the output folder, to `(.*)`", output)[1])


def test_a_withholding_run_moves_away_what_an_earlier_one_disclosed(repo):
    repo.edit(LEVEL, OLD)
    repo.commit()
    repo.run("--disclose", base=None, status=1, inputs=60)
    repo.run("--disclose", base=None, status=1, inputs=60)
    assert "moved" not in repo.output
    repo.run(base=None, status=1, inputs=60)
    assert "IndexError" not in published(repo)
    (folder,) = moved_to(repo.output).iterdir()
    assert repo.compas("replay", folder).status == 1


@pytest.mark.parametrize("is_recorded", [True, False])
def test_so_it_does_with_a_new_failure_over_an_old_one_even_if_it_ends_in_an_error(repo, is_recorded):
    repo.edit(LEVEL, "    level = [][0]\n")
    repo.commit()
    repo.edit("[][0]", "{}[0]")
    name = f"compas-out/{only(repo.run('--disclose', status=1, inputs=40))['input']}".replace("input", "finding.json")
    if not is_recorded:
        repo.edit('"sensitive"', '"unknown"', name)
    repo.write("compas-out/findings/mine/finding.json", "{}")
    repo.run(base="mistyped", status=2)
    assert [path.name for path in (repo.root / "compas-out/findings").iterdir()] == ["mine"]
    assert len(list(moved_to(repo.output).iterdir())) == 1
