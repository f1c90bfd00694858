"""An old crash is not called new, and a refusal is not called a crash."""

import json

import pytest

from compas_ci.execution.worker.errors import judge
from compas_ci.findings.known import Known
from tests.findings import faults
from tests.findings.faults import LEVEL, WRAPPER
from tests.jobs.test_old_failures import published
from tests.jobs.test_run import only
from tests.support import FILE

KNOWN = "maps/kv.known.json"
GUARD = '    if not re.fullmatch("[0-9a-f]{2}", digits):\n'
# Only malformed input gets to the old crash: a colour without its second digit.
LOOSE = (GUARD, '    if not re.fullmatch("[0-9a-f]{1,2}", digits):\n')
LOOSER = (LOOSE[1], "    if False:\n")
SECRET = (LEVEL, "    level = {True: 1}[bool(re.fullmatch('[0-9a-f]{2}', digits)) or 'secret']\n")


def group(*members):
    return ExceptionGroup("tasks", list(members))


@pytest.mark.parametrize(
    ("error", "status", "root"),
    [
        (group(ValueError(), group(ValueError(), UnicodeError())), "rejected", "ValueError"),
        (group(ValueError(), group(ValueError(), KeyError())), "crash", "KeyError"),
        (BaseExceptionGroup("tasks", [ValueError(), SystemExit()]), "crash", "SystemExit"),
    ],
)
def test_a_group_is_a_refusal_only_if_all_of_its_members_are(error, status, root):
    found, described = judge(error, (ValueError,))
    assert (found, described[3][-1][1]) == (status, root)


def test_causes_that_form_a_ring_end():
    first = KeyError()
    first.__cause__ = OSError()
    first.__cause__.__cause__ = first
    assert judge(first, ())[0] == "crash"


def test_a_crash_in_a_group_is_placed_where_it_was_raised(repo):
    handler = "        except Exception as error:\n            raise ExceptionGroup('all', [KvError(), error])\n"
    repo.edit(faults.LINE, "        try:\n    " + faults.LINE + handler)
    repo.commit()
    repo.edit(*faults.CRASH)
    assert only(repo.run(status=1))["place"]["function"] == "parse_colour"


@pytest.mark.parametrize("edit", ["rename", "wrap"])
def test_an_old_crash_stays_old_under_another_name(repo, edit):
    repo.edit(LEVEL, "    raise Oops\n")
    repo.write(FILE, repo.read(FILE) + "\n\nclass Oops(Exception):\n    pass\n")
    repo.commit()
    if edit == "wrap":
        repo.edit(*WRAPPER)
    else:
        repo.write(FILE, repo.read(FILE).replace("Oops", "InternalError"))
    assert only(repo.run(status=0))["new"] is False


def test_remembered_failures_fail_no_later_run_and_a_new_one_does_once(repo):
    repo.edit(*faults.CRASH)
    repo.run(base=None, status=1)
    assert not (repo.root / KNOWN).exists()
    name = only(repo.run("--remember", base=None, status=0))["id"]
    stored = repo.read(KNOWN)
    assert json.loads(stored)["failures"] == [name]
    assert "1 known failure" in repo.comment
    assert not any(word in stored + published(repo) for word in ("ZeroDivision", "parse_colour"))
    misses = (repo.run("--remember", "--seed", seed, base=None, status=0, inputs=1) for seed in range(9))
    assert any(not subject["findings"] for subject in misses)
    assert repo.read(KNOWN) == stored
    repo.run("--seed", 3, base=None, status=0)
    repo.run("--slice", "value=colour", base=None, status=1, inputs=10)
    repo.edit(*faults.TEXT_CRASH)
    assert sorted(one["fails"] for one in repo.run("--remember", base=None, status=1)["findings"]) == [False, True]
    repo.run("--remember", base=None, status=0)


def test_a_failure_that_other_code_does_not_show_is_kept_but_excuses_nothing():
    known = Known().after(["b", "a"], "one")
    assert known.after([], "one") == known.after(["a", "b"], "two") == known
    later = known.after(["a"], "two")
    assert (later.failures, later.missed) == (("a",), ("b",))
    assert later.after(["b"], "two").failures == ("a", "b")


def test_more_malformed_input_at_a_crash_of_the_base_is_a_note(repo):
    repo.edit(*SECRET)
    repo.edit(*LOOSE)
    repo.commit()
    repo.edit(*LOOSER)
    assert only(repo.run(status=0, inputs=1000))["new"] is False
    assert "to a crash that the base already has" in repo.comment
    assert "secret" not in published(repo)


@pytest.mark.parametrize("obstacle", ["raise KvError('not yet')", "raise ZeroDivisionError"])
def test_a_fix_is_not_blamed_for_the_old_crash_that_valid_inputs_get_to_next(repo, obstacle):
    mended = f"    if int(digits, 16) % 2:\n        {obstacle}\n"
    repo.edit(LEVEL, f"{mended}{LEVEL}    {{True: 1}}[level < 128 or 'secret']\n")
    repo.commit()
    repo.edit(mended, "")
    findings = repo.run(status=0, inputs=200)["findings"]
    assert [one["new"] for one in findings if one["kind"] == "crash"] == [False]
    assert "to a crash that the base already has" in repo.comment
    assert "secret" not in published(repo)


def test_only_the_bases_list_excuses_and_only_malformed_input(repo):
    repo.edit(*SECRET)
    repo.commit()
    repo.edit(GUARD, LOOSER[1])
    name = only(repo.run(status=1, inputs=400))["id"]
    repo.run("--remember", base=None, status=0, inputs=1000)
    repo.run(status=1, inputs=400)
    repo.git("add", KNOWN)
    repo.git("commit", "--quiet", "-m", "refresh")
    assert only(repo.run(status=0, inputs=400))["id"] != name
    repo.edit("text[1:3]", "text[1:2]")
    assert only(repo.run(status=1))["origin"] == "valid"


def test_a_damaged_list_is_an_error(repo):
    repo.write(KNOWN, '{"format": 1, "failures": [1]}')
    repo.run(base=None, status=2, inputs=5)
    assert "kv.known.json is damaged" in repo.output
