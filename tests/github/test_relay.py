"""The `workflow_run` mode, which posts a stranger's result with a write token."""

import zipfile
from dataclasses import replace

import pytest

from tests.github.hub import BOT, zipped
from tests.github.project import HOSTILE, live_text
from tests.github.results import CRASH, SKIPPED, result_saying, result_with

FAILED = result_with(CRASH).to_json()


@pytest.fixture
def relay(steps, hub, tmp_path):
    """There is no checkout, and the event lists no pull request."""
    hub.open_pull("c" * 40, source="other/r")
    hub.open_pull("c" * 40, source="fork/r")

    def run(archive, **fields):
        hub.artifacts += [(5, "compas", zipped(archive) if isinstance(archive, dict) else archive)] if archive else []
        ended = {
            "id": 5, "event": "pull_request", "conclusion": "failure", "head_sha": "c" * 40, "head_branch": "topic",
            "head_repository": {"full_name": "fork/r"}, "pull_requests": [],
        }  # fmt: skip
        assert steps.prepare(tmp_path, "workflow_run", {"workflow_run": ended | fields}).outputs["artifact"] == ""
        return steps.publish()

    return run


def test_the_comment_is_rendered_anew_for_the_pull_request_of_that_head(relay, hub, tmp_path):
    ran = relay({"result.json": FAILED, "comment.md": "forged", "../../escaped": "x"})
    (comment,) = hub.comments
    assert (ran.status, comment["number"]) == (0, 2)
    assert "Failed" in comment["body"] and "forged" not in comment["body"] and "/actions/runs/5)" in comment["body"]
    assert "`gh run download 5 -R " in comment["body"] and " -n compas -D compas-out`" in comment["body"]
    assert not list(tmp_path.rglob("escaped"))


def test_a_result_can_mention_no_one(relay, hub):
    hostile = result_saying(HOSTILE)
    owned = result_with(replace(CRASH, owners=("@octocat",)))
    relay({"result.json": replace(hostile, subjects=hostile.subjects + owned.subjects, mention_owners=True).to_json()})
    assert "@octocat" not in live_text(hub.comments[0]["body"]) and "<img" not in live_text(hub.comments[0]["body"])


@pytest.mark.parametrize("fields", [{"head_sha": "d" * 40}, {"event": "push"}, {"conclusion": "cancelled"}])
def test_nothing_is_posted_for_a_run_that_is_not_the_pull_requests_latest(relay, hub, fields):
    assert "Nothing to post" in relay({"result.json": FAILED}, **fields).summary and not hub.comments


def test_nothing_affected_makes_no_comment(relay, hub):
    assert relay({"result.json": SKIPPED.to_json()}).status == 0 and not hub.comments


def test_one_branch_proposed_twice_is_told_apart_by_its_merge_commit(relay, hub):
    hub.open_pull("c" * 40, source="fork/r", base="stable", merge_commit_sha="b" * 40)
    relay({"result.json": FAILED})
    assert [comment["number"] for comment in hub.comments] == [3]


@pytest.mark.parametrize(
    ("archive", "complaint"),
    [
        (lambda: None, "no artifact"),
        (lambda: b"no archive", "damaged"),
        (lambda: zipped({"result.json": FAILED}, zipfile.ZIP_BZIP2), "damaged"),
        (lambda: {"error.txt": "x"}, "no result"),
        (lambda: {"result.json": '{"format": 1, "subjects": 3}'}, "must be a list"),
        (lambda: {"result.json": "[" * 100_000}, "nested too deeply"),
        (lambda: {"result.json": " " * (33 << 20)}, "larger than the limit"),
    ],
)
def test_an_unusable_result_takes_the_old_verdict_down(relay, hub, archive, complaint):
    hub.comment("<!-- compas-ci: compas -->\nPassed", BOT, 2)
    assert relay(archive()).status == 0
    assert "No verdict" in hub.comments[0]["body"] and complaint in hub.comments[0]["body"]


def test_a_missing_permission_is_named(relay, hub):
    hub.read_only = True
    assert "pull-requests: write" in (ran := relay({"result.json": FAILED})).summary and ran.status == 2
