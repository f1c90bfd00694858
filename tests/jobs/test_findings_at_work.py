"""What a maintainer does with a finding: replay it, reduce a file, paste its test, aim at a line."""

import json
import subprocess
import sys

import pytest

from tests.support import FILE, PARSER

LEVEL = "    level = int(digits, 16)\n"
FAULTS = {
    "crash": (LEVEL, "    level = 1 // 0\n"),
    "changed": ('"grey"', '"gray"'),
    "rejected": ("    if not quote:", "    if not quote or not body:"),
    "accepted": ('raise KvError("bad colour")', "digits = '0'"),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_replay_and_the_regression_test_fail_until_the_fix(repo, kind):
    repo.edit(*FAULTS[kind])
    finding = repo.run(status=int(kind in ("crash", "rejected")))["findings"][0]
    assert finding["kind"] == kind
    folder = (repo.root / "compas-out" / finding["input"]).parent
    script = f"exec(open({str(folder / 'regression.py')!r}).read())"
    script += f"; test_{kind}_{finding['id']}()"

    def statuses():
        pasted = subprocess.run([sys.executable, "-B", "-c", script], cwd=repo.root, capture_output=True)
        return repo.compas("replay", folder).status, pasted.returncode

    (repo.root / "fuzz/kv.fan").unlink()
    assert statuses() == (1, 1)
    repo.write(FILE, PARSER)
    assert statuses() == (0, 0)


def test_relatives_show_that_a_fix_is_too_narrow(repo):
    repo.edit(LEVEL, "    level = int(digits)\n")
    finding = repo.run(status=1)["findings"][0]
    digits = repo.read(f"compas-out/{finding['input']}")[-3:-1]
    repo.edit("int(digits)", f"0 if digits == {digits!r} else int(digits)")
    repo.write("compas.yml", repo.read("compas.yml") + "inputs: 100\n")
    assert repo.compas("replay", finding["id"]).status == 0
    assert repo.compas("replay", f"compas-out/{finding['input']}", "--relatives").status == 1


def test_earlier_findings_run_first(repo):
    repo.edit(LEVEL, LEVEL + "    assert level != 7\n")
    name = repo.run(status=1, inputs=2500)["findings"][0]["id"]
    assert repo.run("--seed", 1, status=1, inputs=1)["findings"][0]["id"] == name


@pytest.mark.parametrize(
    ("data", "size"),
    [("plain\nabc=[1;'x';$ff;] #c\nb=yes\n", len("loud\na=$ff\n")), ("plain\n???\0=$ffjunk\n" * 3, 10)],
)
def test_reduce_any_file(repo, data, size):
    repo.edit(*FAULTS["crash"])
    repo.write("big.kv", data)
    assert repo.compas("reduce", "big.kv").status == 0
    assert len(repo.read("big.kv.reduced")) == size


def test_reduce_needs_a_failure(repo):
    repo.edit(*FAULTS["changed"])
    repo.write("big.kv", "plain\nabc=1\nb=$ff\n")
    assert "neither crashes nor hangs" in repo.compas("reduce", "big.kv").output
    assert "only with value=colour" in repo.compas("reduce", "big.kv", "--base", "HEAD").output


def test_named_slices_and_the_whole_suite_need_no_diff(repo):
    repo.edit(*FAULTS["crash"])
    assert repo.run("--slice", "value=text value!=colour", base=None, status=0, inputs=40)["inputs"] == 40
    (finding,) = repo.run(base=None, status=1)["findings"]
    assert (finding["new"], finding["input"]) == (None, None)
    repo.run("--slice", "value=color", base=None, status=2)
    assert "Did you mean `value=colour`?" in repo.output


def test_aiming_at_lines_and_alarms(repo):
    repo.edit(LEVEL, "    level = 1 // int(digits[0], 16)\n")
    lines = [repo.line(text) for text in ("1 // int", "return body, rest", 'f"{key}={value}"')]
    place = {"artifactLocation": {"uri": f"file://{repo.root}/{FILE}"}}
    results = [{"locations": [{"physicalLocation": place | {"region": {"startLine": n}}}]} for n in lines[1:]]
    repo.write("alarms.sarif", json.dumps({"runs": [{"results": results}]}))
    subject = repo.run("--at", f"{FILE}:{lines[0]}", "--alarms", "alarms.sarif", base=None, status=1, inputs=400)
    hits = next(line["hits"] for line in subject["changed"] if line["line"] == lines[1])
    assert f"{FILE}:{lines[0]}: failed with findings/kv-" in repo.output
    assert f"{FILE}:{lines[1]}: reached {hits} times without failure" in repo.output
    assert f"{FILE}:{lines[2]}: not reached" in repo.output
    assert hits > 50


def test_a_pairwise_run_leaves_no_value_out(repo):
    repo.run("--t-wise", 2, base=None, status=2, inputs=1)
    needed = int(repo.output.split()[-3])
    assert needed < 12
    assert repo.run("--t-wise", 2, base=None, status=0, inputs=needed)["left_out"] == []


def test_an_alarm_that_cannot_be_placed_is_named(repo):
    def run(*regions, status):
        places = [{"physicalLocation": {"artifactLocation": {"uri": FILE}, "region": one}} for one in regions]
        repo.write("alarms.sarif", json.dumps({"runs": [{"results": [{"locations": [one]} for one in places]}]}))
        repo.run("--alarms", "alarms.sarif", base=None, status=status, inputs=20)
        return repo.output

    assert f"{FILE} without a `startLine`" in run({"charOffset": 9}, status=2)
    assert f"of a subject: {FILE}:9999." in run({"startLine": repo.line(LEVEL.strip())}, {"startLine": 9999}, status=0)


def test_another_file_of_the_checkout_does_not_stand_for_a_source(repo):
    assert repo.compas("why", f"vendor/{FILE}:15").status == 0
    repo.write(f"vendor/{FILE}", PARSER)
    assert repo.compas("why", f"vendor/{FILE}:15").status == 2
