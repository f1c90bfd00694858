"""Finding the base from the clones that actions/checkout makes, in a private repository."""

import pytest


@pytest.fixture
def fork_point(project):
    """The branch `topic` has two commits, and `main` has moved on by one since it left."""
    point = project.add("shared.md")
    project.add("others.md")
    project.switch("topic", point)
    project.add("one.md")
    project.add("two.md")
    return point


def push(before, branch="topic", default="main"):
    return {"before": before, "ref": f"refs/heads/{branch}", "repository": {"default_branch": default}}


def base_of(steps, clone, name, event):
    """Also proves that `compas run` will take it without a doubt, and that nothing else has changed."""
    from compas_ci.changes.git import Repository

    head, config = clone.git("rev-parse", "HEAD"), clone.read(".git/config")
    assert steps.prepare(clone.root, name, event).status == 0
    assert (clone.git("rev-parse", "HEAD"), clone.read(".git/config")) == (head, config)
    if steps.job.base:
        assert Repository(clone.root).merge_base(steps.job.base) == (steps.job.base, "")
    return steps.job.base


def test_the_merge_commit_is_compared_with_its_first_parent_though_the_event_lags(project, steps, fork_point):
    event = project.pull_request()
    event["pull_request"]["base"]["sha"] = fork_point
    assert base_of(steps, project.checkout(), "pull_request", event) == project.sha("main")


def test_a_checkout_of_the_head_is_compared_with_the_merge_base(project, steps, fork_point):
    event = project.pull_request()
    assert base_of(steps, project.checkout("refs/pull/1/head"), "pull_request", event) == fork_point


def test_a_head_that_is_itself_a_merge_is_not_taken_for_githubs(project, steps, fork_point):
    project.work.git("merge", "--quiet", "--no-edit", "main")
    event = project.pull_request()
    event["pull_request"]["base"]["sha"] = fork_point
    assert base_of(steps, project.checkout("refs/pull/1/head"), "pull_request", event) == project.sha("main")


def test_a_rerun_after_the_merge_still_sees_the_change(project, steps, fork_point):
    event = project.pull_request()
    project.hub.git("update-ref", "refs/heads/main", "refs/pull/1/merge")
    assert base_of(steps, project.checkout("refs/pull/1/head"), "pull_request", event) == fork_point


def test_a_full_clone_stays_full(project, steps, fork_point):
    event, clone = project.pull_request(), project.checkout("refs/pull/1/head", how=())
    assert base_of(steps, clone, "pull_request", event) == fork_point
    assert clone.git("rev-parse", "--is-shallow-repository") == "false\n"


def test_a_blobless_clone_gets_the_bases_files_while_there_is_a_token(project, steps):
    project.switch("topic", "main")
    project.add("README.md", "Other words.\n")
    event, clone = project.pull_request(), project.checkout(how=("--depth=1", "--filter=blob:none"))
    assert clone.git("show", f"{base_of(steps, clone, 'pull_request', event)}:README.md") == "A parser.\n"


def test_a_token_left_by_the_checkout_is_warned_of_and_not_sent_twice(project, steps, fork_point):
    event, clone = project.pull_request(), project.checkout()
    clone.git("config", f"http.{project.hub.url}/.extraheader", "AUTHORIZATION: basic b2xk")
    ((level, _, message),) = steps.prepare(clone.root, "pull_request", event).commands
    assert level == "warning" and "persist-credentials" in message
    assert steps.job.base == project.sha("main")


def test_a_push_of_several_commits_is_compared_with_before(project, steps, fork_point):
    assert base_of(steps, project.checkout("refs/heads/topic"), "push", push(fork_point)) == fork_point


@pytest.mark.parametrize("before", ["0" * 40, "1" * 40], ids=["new branch", "gone after a force push"])
def test_a_push_without_before_is_compared_with_the_default_branch(project, steps, fork_point, before):
    project.hub.git("branch", "--move", "main", "trunk")
    event = push(before, default="trunk")
    assert base_of(steps, project.checkout("refs/heads/topic"), "push", event) == fork_point


def test_the_first_push_has_no_base(project, steps):
    assert base_of(steps, project.checkout("refs/heads/main"), "push", push("0" * 40, "main")) == ""
    assert "No base" in steps.job.notes[0]


def test_a_merge_group_names_its_base(project, steps, fork_point):
    project.pull_request()
    event = {"merge_group": {"base_sha": project.sha("main")}}
    assert base_of(steps, project.checkout(), "merge_group", event) == project.sha("main")


def test_a_checkout_without_the_pull_request_is_an_error_not_a_pass(project, steps, fork_point):
    event = project.pull_request()
    ran = steps.prepare(project.checkout("refs/heads/main").root, "pull_request_target", event)
    assert ran.status == 2 and "does not hold the pull request's head" in ran.summary
