"""One bug has one id, and an id accepts one bug."""

import json

import pytest

from compas_ci.config import Subject
from compas_ci.findings.blame import Blame
from compas_ci.findings.identity import goes_by_values
from compas_ci.model.enums import Kind
from tests.findings import faults
from tests.findings.faults import HELPER, LEVEL, LOST_WAY, RELEASE_1, THROUGH_HELPER, WRAPPER
from tests.jobs.test_run import only
from tests.support import FILE

EVERY_KIND = "    timeout: 0.3\nfail-on: [crash, hang, rejected, changed, accepted]\n"


def plant(repo, *edits):
    for edit in edits:
        repo.edit(*edit)


def accept(repo, *names):
    repo.write("compas.yml", repo.read("compas.yml") + f"accept: {json.dumps(names)}\n")


def failing(subject):
    return [finding for finding in subject["findings"] if finding["fails"]]


@pytest.mark.parametrize("how", [" from error", " from None", ""])
def test_bugs_behind_one_wrapper_are_told_apart_and_show_their_cause(repo, how):
    repo.edit(WRAPPER[0], WRAPPER[1].replace(" from error", how))
    repo.commit()
    plant(repo, faults.CRASH, faults.TEXT_CRASH)
    found = {finding["place"]["function"]: finding for finding in repo.run(status=1)["findings"]}
    assert found.keys() == {"parse_colour", "parse_text"}
    assert found["parse_colour"]["head"].startswith("RuntimeError: internal error, caused by ZeroDivisionError")
    assert found["parse_colour"]["id"] == RELEASE_1["crash"][2]


def test_a_fault_in_a_handler_is_not_put_down_to_what_it_handles(repo):
    repo.edit(LEVEL, "    try:\n        level = int(digits)\n    except ValueError:\n        level = 1 // 0\n")
    finding = repo.run(status=1)["findings"][0]
    assert finding["head"].startswith("ZeroDivisionError") and "caused" not in finding["head"]
    assert finding["place"]["line"] == repo.line("1 // 0")


@pytest.mark.parametrize("error", ["KvError", "OSError"])
def test_four_regressions_through_one_helper_are_four_findings(repo, error):
    repo.edit(HELPER[0], HELPER[1].replace("KvError", error))
    repo.commit()
    plant(repo, *THROUGH_HELPER)
    found = repo.run(status=1, inputs=300)["findings"]
    functions = sorted(finding["place"]["function"] for finding in found)
    assert functions == ["parse_colour", "parse_flag", "parse_number", "parse_text"]


def test_a_fault_in_the_helper_itself_is_one_finding(repo):
    repo.edit(HELPER[0], HELPER[1].replace("    raise", "    if why is None:\n        raise"))
    plant(repo, *THROUGH_HELPER)
    repo.commit()
    repo.edit("why is None", "why is not None")
    assert only(repo.run(status=1))["kind"] == "rejected"


def test_two_regressions_with_one_stack_are_told_apart_by_the_code_that_they_run(repo):
    plant(repo, *LOST_WAY)
    first, second = failing(repo.run(status=1, inputs=600))
    assert first["trace"][-1] == second["trace"][-1]
    accept(repo, first["id"])
    assert [one["id"] for one in failing(repo.run("--seed", 1, status=1, inputs=600))] == [second["id"]]


LATER = {
    "hang": (faults.HANG, faults.OTHER_HANG),
    "changed, same values": (faults.CHANGED, faults.OTHER_CHANGED),
    "changed, no values": (faults.ALL_CHANGED, faults.ALL_CHANGED_AGAIN),
    "rejected": (faults.REJECTED, faults.OTHER_REJECTED),
    "new check": ((LEVEL, LEVEL + "    if level < 99:\n        raise KvError('dark')\n"), ("< 99", "< 199")),
    "accepted": (('"[0-9a-f]{2}"', '"[0-9a-f]{1,2}"'), ('"[0-9a-f]{1,2}", digits', '"[0-9a-f]{1,2}", digits[:1]')),
    "crash elsewhere": (('"yes": True, ', ""), ('{"no": False}', "{}")),
}


@pytest.mark.parametrize("case", LATER)
def test_accepting_a_finding_hides_none_of_a_later_change(repo, case):
    inputs = {"hang": 30, "accepted": 500}.get(case, 120)
    first, later = LATER[case]
    if case == "accepted":
        repo.edit("int(digits, 16)", "len(digits)")
    repo.configure(EVERY_KIND)
    plant(repo, first)
    names = [finding["id"] for finding in repo.run(status=1, inputs=inputs)["findings"]]
    accept(repo, *names)
    repo.commit()
    plant(repo, later)
    assert failing(repo.run(status=1, inputs=inputs))


def test_a_difference_on_mutated_inputs_is_not_folded_under_an_accepted_finding(repo):
    repo.configure(EVERY_KIND)
    plant(repo, faults.TEXT_CRASH, faults.ACCEPTED)
    accept(repo, only(repo.run(status=1, inputs=400))["id"])
    assert "accepted" in [one["kind"] for one in failing(repo.run(status=1, inputs=400))]
    for part in (1, 2):
        repo.compas("run", "--base", "HEAD", "--inputs", 400, "-j1", "--shard", f"{part}/2", "--out", f"../{part}")
    assert repo.compas("merge", "../1", "../2").status == 1


def test_two_complaints_of_a_command_are_two_findings(repo):
    repo.write("tool/run.sh", "cat\n")
    repo.write("compas.yml", "subjects:\n  t: {spec: fuzz/kv.fan, command: [sh, tool/run.sh], sources: [tool]}\n")
    repo.commit()
    checks = "*yes*) echo bad flag >&2; exit 1;; *'$'*) echo bad colour >&2; exit 1;;"
    repo.write("tool/run.sh", f'text=$(cat; echo .); case "$text" in {checks} esac; printf %s "${{text%.}}"\n')
    found = failing(repo.run(status=1, inputs=60))
    assert sorted(finding["head"].split()[-1] for finding in found) == ["colour", "flag"]


@pytest.mark.parametrize("case", RELEASE_1)
def test_an_id_of_release_1_accepts_its_finding(repo, case):
    base, change, name = RELEASE_1[case]
    plant(repo, *base)
    repo.configure(EVERY_KIND + f"accept: ['{name}']\n")
    plant(repo, *change)
    finding = repo.run(status=0, inputs=30 if case == "hang" else 200)["findings"][0]
    assert finding["accepted"]
    assert (finding["id"] == name) == (case == "crash")
    assert ("can stand for other bugs too" in repo.comment) == (case != "crash")


def test_an_id_of_release_1_accepts_one_bug_only(repo):
    plant(repo, WRAPPER)
    repo.configure(f"accept: ['{RELEASE_1['wrapped'][2]}']\n")
    plant(repo, faults.CRASH, faults.TEXT_CRASH)
    assert sorted(finding["fails"] for finding in repo.run(status=1)["findings"]) == [False, True]
    assert "stands for another bug" in repo.comment


def test_an_id_of_release_1_is_spent_once_the_base_has_its_crash(repo):
    plant(repo, WRAPPER, faults.CRASH)
    repo.configure(f"accept: ['{RELEASE_1['wrapped'][2]}']\n")
    plant(repo, faults.TEXT_CRASH)
    assert [one["place"]["function"] for one in failing(repo.run(status=1))] == ["parse_text"]


def test_an_id_that_names_the_change_survives_moved_lines_and_another_seed(repo):
    plant(repo, faults.REJECTED)
    name = only(repo.run(status=1))["id"]
    repo.write(FILE, repo.read(FILE).replace("import re\n", "import re\n\n\n"))
    assert only(repo.run("--seed", 7, status=1))["id"] == name


def test_one_fault_that_shows_in_several_kinds_is_one_finding(repo):
    repo.edit("level), text[3:]", "level if level % 2 else -1), text[2:]")
    assert only(repo.run(status=1, inputs=400))["kind"] == "rejected"


@pytest.mark.parametrize(
    ("kind", "spec", "by_values"), [(Kind.HANG, "a.fan", False), (Kind.CRASH, "", False), (Kind.CRASH, "a.fan", True)]
)
def test_where_no_trace_shows_the_change_values_tell_only_some_bugs_apart(kind, spec, by_values):
    assert goes_by_values(Subject("kv", spec), kind, Blame()) == by_values


def test_without_a_spec_bugs_are_told_apart_too(repo):
    repo.write("compas.yml", repo.read("compas.yml").replace("spec: fuzz/kv.fan", "tests: [samples]"))
    repo.write("samples/colour.kv", "plain\na=[$1f;]\n")
    repo.write("samples/flag.kv", "loud\nb=[yes;no;]\n")
    repo.commit()
    plant(repo, *LOST_WAY)
    first, second = failing(repo.run(status=1))
    accept(repo, first["id"])
    assert [one["id"] for one in failing(repo.run(status=1))] == [second["id"]]
