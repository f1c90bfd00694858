"""The steps of a pull request's job: inputs, the token's reach, and what is published."""

import json
import shutil
from dataclasses import replace

import pytest

from compas_ci.github import runner
from compas_ci.model.result import ChangedLine
from tests.github.hub import BOT, Fault
from tests.github.project import FAULT, HOSTILE, commands_in, live_text
from tests.github.results import CRASH, FILE, SKIPPED, result_saying, result_with

OLD = "<!-- compas-ci: compas -->\nPassed"


def event_of(hub, source="o/r", author="someone"):
    pull = hub.open_pull("b" * 40, source=source or "gone/r")
    head = {"sha": "b" * 40, "repo": source and {"full_name": source}}
    return {"pull_request": {"number": pull["number"], "head": head, "user": {"login": author}}}


@pytest.fixture
def publish(steps, hub, tmp_path):
    """Publishes a result as the merge job does, which needs no checkout."""

    def run(result=None, source="o/r", event=None, **outcome):
        steps.prepare(tmp_path, "pull_request", event or event_of(hub, source), shard="merge")
        steps.leave(result, **outcome)
        return steps.publish()

    return run


@pytest.mark.parametrize(
    ("inputs", "complaint"),
    [
        ({"mode": "tset"}, "Did you mean `test`"),
        ({"mode": "refresh"}, "does not run on `pull_request`"),
        ({"budget": "nan"}, "number of seconds"),
        ({"budget": "5m"}, "number of seconds"),
        ({"shard": "4/3"}, "takes `plan`, `merge` or a shard"),
        ({"shard": "plan", "shards": "257"}, "from 1 to 256"),
        ({"shards": "2"}, "goes with `shard: plan`"),
        ({"name": "a --> b"}, "letters and digits"),
        ({"refresh_by": "push"}, "pull-request, commit"),
        ({"mode": HOSTILE}, "cannot be"),
        ({}, "Put actions/checkout before"),
    ],
)
def test_a_wrong_input_is_explained(steps, hub, tmp_path, inputs, complaint):
    ran = steps.prepare(tmp_path, "pull_request", event_of(hub), **inputs)
    assert (ran.status, ran.outputs) == (2, {"verdict": "error"}) and complaint in ran.summary
    assert [name for name, _, _ in ran.commands] == ["error"]


@pytest.mark.parametrize("origin", [{"source": "fork/r"}, {"source": None}, {"author": "dependabot[bot]"}])
def test_outside_code_is_refused_under_pull_request_target(steps, hub, tmp_path, origin):
    ran = steps.prepare(tmp_path, "pull_request_target", event_of(hub, **origin))
    assert ran.status == 2 and "Refusing" in ran.summary and "folder" not in ran.outputs


@pytest.mark.parametrize("name", ["workflow_run", "issue_comment"])
def test_no_code_runs_on_other_events_with_a_write_token(steps, tmp_path, name):
    assert "does not run on" in steps.prepare(tmp_path, name, {}, mode="test").summary


def test_a_finding_is_published_everywhere(publish, hub, steps):
    ran = publish(result_with(CRASH))
    assert ran.status == 1
    assert ran.outputs == {"verdict": "fail", "features": '["value=colour"]', "result": str(steps.job.out)}
    assert ran.summary in hub.comments[0]["body"] and "Failed: 1 new finding" in ran.summary
    places = [(name, at["file"], at["line"], at["endLine"]) for name, at, _ in ran.commands]
    assert places == [("error", FILE, "41", "41"), ("notice", FILE, "42", "43")]


def test_nothing_affected_gives_a_summary_and_no_new_comment(publish, hub):
    ran = publish(SKIPPED)
    assert (ran.status, ran.outputs["verdict"], hub.comments) == (0, "skip", []) and "Nothing to test" in ran.summary


@pytest.mark.parametrize("status", [403, 404, 422, 429, 502, 0])
@pytest.mark.parametrize(("findings", "verdict"), [((), 0), ((CRASH,), 1)])
def test_a_failure_to_comment_never_changes_the_verdict(publish, hub, status, findings, verdict):
    hub.faults.append(Fault("POST", status, times=100))
    ran = publish(result_with(*findings))
    assert ran.status == verdict and ran.summary and not hub.comments
    assert any(name == "warning" and "No comment was written" in text for name, _, text in ran.commands)


def test_a_forks_read_only_token_is_no_cause_for_a_warning(publish, hub):
    hub.read_only = True
    ran = publish(result_with(CRASH), "fork/r")
    assert ran.status == 1 and "workflow_run" in ran.log and "::warning" not in ran.log


def test_a_late_run_leaves_the_newer_comment_alone(publish, hub):
    event = event_of(hub)
    hub.pulls[1]["head"]["sha"] = "c" * 40
    hub.comment(OLD, BOT)
    assert publish(result_with(CRASH), event=event).status == 1 and hub.comments[0]["body"] == OLD


@pytest.mark.parametrize(
    "left", [{"error": HOSTILE}, {}, {"result": result_with(), "status": 1}], ids=["error", "no result", "mismatch"]
)
def test_a_job_that_could_not_be_done_takes_the_old_verdict_down(publish, hub, steps, left):
    hub.comment(OLD, BOT)
    ran = publish(**left)
    assert (ran.status, ran.outputs) == (2, {"verdict": "error"})
    for text in (ran.summary, hub.comments[0]["body"]):
        assert "No verdict" in text and "Passed" not in text and "@octocat" not in live_text(text)
    assert [path.name for path in steps.job.out.iterdir()] == ["error.txt"]


def test_text_from_elsewhere_stays_text(publish, hub):
    ran = publish(result_saying(HOSTILE + ",line=9\r::warning::boo"))
    assert [(name, at["line"]) for name, at, _ in ran.commands] == [("error", "3"), ("notice", "4")]
    assert "##[" not in ran.log and "%250A" in ran.log
    for text in (ran.summary, hub.comments[0]["body"]):
        assert "@octocat" in text and "@octocat" not in live_text(text) and "<img" not in live_text(text)
    assert ran.outputs.keys() == {"verdict", "features", "result"} and HOSTILE in json.loads(ran.outputs["features"])[0]


def test_the_runners_limits_are_kept(publish, capsys):
    many = [replace(CRASH, id=f"f{n}", head="é" * 300, preview="é" * 600) for n in range(12)]
    result = result_with(*many, changed=tuple(ChangedLine(FILE, 2 * n, False) for n in range(1, 30)))
    ran = publish(replace(result, subjects=result.subjects * 150))
    assert [name for name, _, _ in ran.commands] == ["error"] * 9 + ["notice"] * 9
    assert 900_000 < len(ran.summary.encode()) < 2**20
    runner.annotate("error", "x" * 5000)
    assert len(commands_in(capsys.readouterr().out)[0][2]) == 4096


def test_tested_code_has_no_token_and_no_voice(project, steps, monkeypatch, tmp_path):
    """The spec runs inside `compas run`, the harness in a worker. The config is in a folder of its own."""
    probe = (
        "import os\nfor pid in (os.getpid(), os.getppid()):\n"
        f"    open({str(tmp_path / 'seen')!r}, 'ab').write(open(f'/proc/{{pid}}/environ', 'rb').read())\n"
        "print('::error::boo ##[error]boo', flush=True)\n"
    )
    project.work.write("fuzz/harness.py", probe + project.work.read("fuzz/harness.py"))
    project.work.write("fuzz/kv.fan", probe + project.work.read("fuzz/kv.fan"))
    project.work.write("compas.yml", project.work.read("compas.yml") + "inputs: 100\n")
    project.move_config_to("lib é")
    project.add("click.py", "raise SystemExit('a file of the checkout was imported')\n")
    project.switch("topic", "main")
    project.work.edit(*FAULT, name=f"lib é/{FILE}")
    project.work.commit()
    event, clone = project.pull_request(), project.checkout()
    steps.prepare(clone.root, "pull_request", event, config="lib é/compas.yml")
    for name in ("GITHUB_TOKEN", "ACTIONS_RUNTIME_TOKEN", "INPUT_TOKEN", "GITHUB_ENV", "GITHUB_PATH"):
        monkeypatch.setenv(name, "dummy")
    monkeypatch.setenv("ANY_NAME", "ghs_dummy")
    assert commands_in(steps.work()) == []
    seen = (tmp_path / "seen").read_text()
    assert seen.count("GITHUB_REPOSITORY=") >= 4
    assert not any(word in seen for word in ("dummy", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"))
    ran = steps.publish()
    assert ran.status == 1 and ran.commands[0][1]["file"] == f"lib é/{FILE}"
    assert f'"lib%20%C3%A9/{FILE}"' in (steps.job.out / "result.sarif").read_text()


def test_an_unreached_line_fails_the_step_if_the_config_says_so(publish):
    ran = publish(replace(result_with(), fail_on=("unreached",)), status=1)
    assert (ran.status, ran.outputs["verdict"]) == (1, "fail") and ran.summary.startswith("### ❌")
    assert {name for name, _, _ in ran.commands} == {"error"}


def test_a_change_that_was_tested_without_a_base_gets_no_tick(publish):
    ran = publish(replace(result_with(changed=(), compared="nothing"), base=None))
    assert ran.status == 0 and ran.summary.startswith("### ⚠️ Compás CI: Passed, with no base")


def test_without_a_base_every_slice_runs_and_an_old_crash_is_only_counted(project, steps, hub):
    project.work.edit(FAULT[0], FAULT[1].replace(repr(HOSTILE), "'tell-tale'"))
    project.add("compas.yml", project.work.read("compas.yml") + "inputs: 200\n")
    project.switch("topic", "main")
    project.add("notes.md")
    event, clone = project.pull_request(), project.checkout()
    shutil.rmtree(hub.bare)
    assert "No base" in steps.prepare(clone.root, "pull_request", event).commands[0][2]
    log, ran = steps.work(), steps.publish()
    assert ran.status == 1 and "No base commit" in ran.summary and "details withheld" in ran.summary
    files = [path.read_text() for path in steps.job.out.iterdir()]
    assert len(files) == 4
    for text in (log, ran.log, hub.comments[0]["body"], *files):
        assert "tell-tale" not in text and "parse_colour" not in text


def test_a_merge_of_no_shards_is_an_error(steps, hub, tmp_path):
    steps.prepare(tmp_path, "pull_request", event_of(hub), shard="merge")
    steps.work()
    assert "There is no result.json" in (ran := steps.publish()).summary and ran.status == 2


def test_a_merge_needs_no_checkout_to_place_its_annotations(steps, hub, tmp_path):
    steps.prepare(tmp_path, "pull_request", event_of(hub), shard="merge", config="lib/compas.yml")
    # A lone artifact is downloaded without a folder of its own.
    (steps.job.parts / "result.json").write_text(result_with().to_json())
    steps.work()
    ran = steps.publish()
    assert (ran.status, ran.commands[0][1]["file"]) == (0, f"lib/{FILE}")
