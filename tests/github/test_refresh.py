"""Publishing rebuilt maps. The rebuilding itself is tested with act."""

import json
from dataclasses import replace

import pytest

from compas_ci.featuremap.store import read_map, to_text
from compas_ci.findings.known import Known
from tests.github.hub import Fault
from tests.github.results import FILE, result_with

MAP, BRANCH = "maps/kv.json", "compas-refresh/main"


@pytest.fixture
def refresh(project, steps):
    """Publishes a map in which one function is gone, or has a twin."""

    def run(lost=None, gained=None, meanwhile=None, **inputs):
        clone = project.checkout("refs/heads/main")
        steps.prepare(clone.root, "schedule", {}, **inputs)
        found = read_map(clone.root / MAP)
        functions = {name: entries for name, entries in found.files[FILE].items() if name != lost}
        functions |= {"twin": functions[gained]} if gained else {}
        clone.write(MAP, to_text(replace(found, files=found.files | {FILE: functions})))
        steps.leave(result_with(), maps_built=True)
        if meanwhile:
            meanwhile()
        before = clone.git("status", "--porcelain", "--branch")
        ran = steps.publish()
        assert clone.git("status", "--porcelain", "--branch").split("\n")[1:] == before.split("\n")[1:]
        return ran

    return run


def subjects(hub, branch):
    return hub.git("log", "--format=%s", branch).split("\n")


def join_branch(project):
    project.work.git("fetch", "--quiet", str(project.hub.bare), BRANCH)
    project.switch(BRANCH, "FETCH_HEAD")


@pytest.mark.parametrize("way", ["commit", "pull-request"])
def test_no_change_no_commit(refresh, hub, way):
    assert "nothing to commit" in refresh(refresh_by=way).summary
    assert hub.git("log", "--all", "--format=%s") == "base" and not hub.pulls


def test_one_pull_request_is_kept_up_to_date_and_closed_when_needless(refresh, hub):
    assert "Opened pull request #1" in refresh("parse_colour", "parse_text").summary
    gained, lost = hub.pulls[1]["body"].split("Lost code")
    assert "value=text" in gained and "value=colour" in lost and "value=colour" not in gained
    first = hub.git("rev-parse", BRANCH)
    assert "already has" in refresh("parse_colour", "parse_text").summary and hub.git("rev-parse", BRANCH) == first
    assert "was updated" in refresh("parse_flag").summary
    assert len(hub.pulls) == 1 and "value=flag" in hub.pulls[1]["body"]
    assert subjects(hub, BRANCH) == ["Refresh the feature maps", "base"]
    assert hub.git("diff", "--name-only", "main", BRANCH) == MAP
    refresh()
    assert hub.pulls[1]["state"] == "closed"


def test_all_of_a_subjects_files_in_the_maps_folder_are_committed(project, steps, hub):
    project.work.git("mv", "maps", ".kept")
    project.work.configure("maps: ./.kept/\n")
    project.add(".kept/kv.old")
    clone = project.checkout("refs/heads/main")
    steps.prepare(clone.root, "schedule", {}, refresh_by="commit")
    for name in (".kept/kv.corpus", ".kept/notes.txt", "maps/kv.json"):
        clone.write(name, "new\n")
    (clone.root / ".kept/kv.old").unlink()
    (clone.root / ".kept/kv.link").symlink_to("notes.txt")
    steps.leave(result_with(), maps_built=True)
    assert "Updated `.kept/kv.corpus`" in steps.publish().summary
    assert hub.git("diff", "--name-status", "main~", "main").split() == ["A", ".kept/kv.corpus", "D", ".kept/kv.old"]


def test_a_commit_that_loses_a_race_goes_on_top(refresh, project, hub):
    hub.before_push.append(lambda: project.add("theirs.md"))
    assert refresh("parse_colour", refresh_by="commit").status == 0
    assert subjects(hub, "main") == ["Refresh the feature maps", "Write theirs.md", "base"]
    assert hub.git("diff", "--name-only", "main~2", "main").split() == [MAP, "theirs.md"]


def test_a_map_that_someone_else_changed_meanwhile_is_left(refresh, project, hub):
    refresh("parse_colour", refresh_by="commit", meanwhile=lambda: project.add(MAP, "theirs"))
    assert hub.git("show", f"main:{MAP}") == "theirs"


def test_work_on_the_refresh_branch_is_never_forced_over(refresh, project, hub):
    refresh("parse_colour")
    join_branch(project)
    hub.before_push.append(lambda: project.add("theirs.md"))
    refresh("parse_flag")
    refresh("parse_text")
    assert subjects(hub, BRANCH)[2] == "Write theirs.md" and hub.git("show", f"{BRANCH}:theirs.md") == "text"
    refresh()
    assert hub.pulls[1]["state"] == "open"


def test_an_amended_commit_is_someones_work_until_its_pull_request_is_closed(refresh, project, hub):
    refresh("parse_colour")
    join_branch(project)
    project.work.git("commit", "--quiet", "--amend", "--no-edit")
    project.push()
    refresh("parse_flag")
    assert hub.git("rev-parse", f"{BRANCH}~") == project.sha()
    hub.pulls[1]["state"], hub.pulls[1]["head"]["sha"] = "closed", hub.git("rev-parse", BRANCH)
    assert "Opened pull request #2" in refresh("parse_text").summary
    assert subjects(hub, BRANCH) == ["Refresh the feature maps", "base"]


def test_a_502_after_opening_makes_one_pull_request(refresh, hub):
    hub.faults.append(Fault("POST", 502, takes_effect=True))
    assert refresh("parse_colour").status == 0 and len(hub.pulls) == 1


@pytest.mark.parametrize(
    ("setting", "value", "advice"),
    [("read_only", True, "contents: write"), ("may_open_pulls", False, "Allow GitHub Actions to create")],
)
def test_a_missing_permission_is_named(refresh, hub, setting, value, advice):
    setattr(hub, setting, value)
    assert advice in (ran := refresh("parse_colour")).summary and ran.status == 2


def test_known_failures_are_committed_and_outlast_an_unmerged_refresh(project, steps, hub):
    for name in ("bbbbbbbbbb", "aaaaaaaaaa"):
        clone = project.checkout("refs/heads/main")
        steps.prepare(clone.root, "schedule", {})
        clone.write("maps/kv.known.json", Known().after([name], "code").to_json())
        steps.leave(result_with(), maps_built=True)
        assert steps.publish().status == 0
    assert json.loads(hub.git("show", f"{BRANCH}:maps/kv.known.json"))["failures"] == ["aaaaaaaaaa", "bbbbbbbbbb"]
