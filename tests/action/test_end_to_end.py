"""The workflows that `compas init` writes, and the examples, from the event to the comment or commit."""

import json
import re
from pathlib import Path

from compas_ci.github.workflows import workflow_files
from tests.github.hub import zipped
from tests.github.project import FAULT, live_text
from tests.support import FILE

WORKFLOWS = {Path(path).stem: text for path, text in workflow_files("").items()}
EXAMPLES = Path(__file__).resolve().parents[2] / "action" / "examples"
STATE = """\
      - if: always()
        run: echo "STATE $PATH $(which python) $(ls -R "$STAND_IN_PROJECT" | cksum) $(git status --porcelain)"
"""
OUTPUTS = """\
      - if: always()
        env:
          OUTPUTS: ${{ toJSON(steps.compas.outputs) }}
          RESULT: ${{ steps.compas.outputs.result }}
        run: echo OUTPUTS $OUTPUTS && echo FILES $(ls "$RESULT")
"""
USE = "      - uses: compas/action@v1\n"


def example(name):
    return (EXAMPLES / name).read_text().replace("      - run: pip install .\n", "")


def propose_fault(project, **how):
    project.switch("topic", "main")
    project.work.edit(*FAULT)
    project.work.commit()
    return project.pull_request(**how)


def test_a_fault_and_its_second_push(act, project):
    workflow = WORKFLOWS["compas"].replace(USE, f"{STATE}{USE}        id: compas\n{STATE}{OUTPUTS}")
    ran = act(workflow, "pull_request", propose_fault(project), project.checkout().root)
    (comment,) = project.hub.comments
    assert not ran.passed and "Failed: 1 new finding" in comment["body"] and ran.summary in comment["body"]
    assert "@octocat" in comment["body"] and "@octocat" not in live_text(comment["body"])
    (error,) = ran.commands("error")
    assert (error["kvPairs"]["file"], int(error["kvPairs"]["line"])) == (FILE, project.work.line("raise OSError"))
    outputs = json.loads(re.search("(?m)^OUTPUTS (.*)", ran.log)[1])
    assert outputs["verdict"] == "fail" and json.loads(outputs["features"]) == ["value=colour"]
    assert "FILES comment.md findings junit.xml result.json result.sarif" in ran.log
    (finding,) = ran.result()["subjects"][0]["findings"]
    assert b"$" in (ran.artifacts / "compas" / finding["input"]).read_bytes()
    before, after = re.findall("(?m)^STATE .*", ran.log)
    assert before == after

    project.work.edit("level > 100", "level > 255")
    project.work.commit()
    # With no wheel to be had, only the cache can serve the second run.
    ran = act(workflow, "pull_request", project.pull_request(), project.checkout().root, PIP_FIND_LINKS="")
    assert ran.passed and project.hub.comments == [comment] and "1 changed line not reached" in comment["body"]


def test_only_docs_and_a_python_too_old_for_us(act, project, tmp_path):
    old = tmp_path / "old" / "bin"
    old.mkdir(parents=True)
    for name in ("python", "python3"):
        (old / name).write_text("#!/bin/sh\n")
        (old / name).chmod(0o755)
    project.switch("topic", "main")
    project.add("README.md", "Other words.\n")
    event, clone = project.pull_request(), project.checkout()
    ran = act(WORKFLOWS["compas"], "pull_request", event, clone.root, STAND_IN_PROJECT=old.parent)
    assert ran.passed and "Nothing to test" in ran.summary and not project.hub.comments
    assert "Success - Main Get Python" in ran.log and "add-path" not in ran.log.partition("Main Find Python")[2]


def test_a_fork_gets_its_comment_from_the_second_workflow(act, project, tmp_path):
    hub, event = project.hub, propose_fault(project, source="fork/r")
    hub.read_only = True
    ran = act(WORKFLOWS["compas"], "pull_request", event, project.checkout().root)
    assert not ran.passed and "Failed: 1 new finding" in ran.summary
    assert not hub.comments and not ran.commands("warning")

    folder, hub.read_only = ran.artifacts / "compas", False
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    hub.artifacts.append((1, "compas", zipped(files)))
    ended = {
        "id": 1, "event": "pull_request", "conclusion": "failure", "head_sha": project.sha(), "head_branch": "topic",
        "head_repository": {"full_name": "fork/r"}, "pull_requests": [],
    }  # fmt: skip
    (tmp_path / "empty").mkdir()
    assert act(WORKFLOWS["compas-comment"], "workflow_run", {"workflow_run": ended}, tmp_path / "empty").passed
    (comment,) = hub.comments
    assert ran.summary in comment["body"]

    unsafe = WORKFLOWS["compas"].replace("  pull_request:", "  pull_request_target:")
    ran = act(unsafe, "pull_request_target", event, project.checkout().root)
    assert not ran.passed and "Refusing" in ran.summary and "Main Run" not in ran.log


def test_a_refresh_proposes_the_map_that_shards_commit(act, project):
    hub = project.hub
    project.work.edit('    return ("grey", level)', '    level = min(level, 200)\n    return ("grey", level)')
    project.add("README.md", "Levels end at 200.\n")
    ran = act(
        WORKFLOWS["compas-refresh"].replace("600", '""'), "schedule", {}, project.checkout("refs/heads/main").root
    )
    assert ran.passed and ran.result()["subjects"][0]["plan"]["mode"] == "all"
    assert "`value=colour`" in hub.pulls[1]["body"].partition("Gained code")[2].partition("Lost code")[0]
    assert hub.git("diff", "--name-only", "main", "compas-refresh/main") == "maps/kv.json\nmaps/kv.known.json"

    assert act(example("refresh-shards.yml"), "schedule", {}, project.checkout("refs/heads/main").root).passed
    assert hub.git("rev-parse", "main~") == project.sha()
    assert hub.git("diff", "main", "compas-refresh/main", "--", "maps/kv.json") == ""


def test_three_shards_equal_the_single_run_and_two_are_an_error(act, project):
    event, clone = propose_fault(project), project.checkout()
    ran = act(example("shards.yml"), "pull_request", event, clone.root)
    assert sorted(path.name for path in ran.artifacts.iterdir()) == [
        "compas", "compas-shard-1-of-3", "compas-shard-2-of-3", "compas-shard-3-of-3",
    ]  # fmt: skip
    (comment,) = project.hub.comments
    assert not ran.passed and "Failed: 1 new finding" in comment["body"]
    assert ran.result()["subjects"] == [project.work.run(base="main", inputs=None, status=1)]

    (ran.artifacts / "compas").rename(ran.artifacts / "first")
    (ran.artifacts / "compas-shard-2-of-3").rename(ran.artifacts / "lost")
    merge = re.sub(r"(?s)  plan:\n.*  merge:\n    needs: shard\n", "  merge:\n", example("shards.yml"))
    ran = act(merge, "pull_request", event, clone.root, STAND_IN_ARTIFACTS=ran.artifacts)
    assert not ran.passed and "Shard 2/3 of the run is missing" in comment["body"]
