"""What the comment says, and that text from inputs, diffs and tested code stays text."""

from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from compas_ci.config import load_config
from compas_ci.model.enums import Kind, Origin
from compas_ci.model.result import (
    FOR_MANY,
    FOR_MOST,
    FOR_NONE,
    ChangedLine,
    Finding,
    Place,
    Plan,
    Reason,
    Result,
    SubjectResult,
)
from compas_ci.planning.subjects import plan_change
from compas_ci.report.junit import junit
from compas_ci.report.markdown import comment
from compas_ci.report.sarif import sarif
from compas_ci.report.terminal import result_lines
from compas_ci.report.text import for_log
from tests.github import results
from tests.report.every_kind import EVERY_KIND

HOSTILE = [
    "` @octocat <img src=x> [a](http://example.com) #1 ``",
    "```\n# @octocat\n<script>\n```",
    "\n::error::@octocat ##[error]x\r::stop-commands::y\x1b[2J",
    "`",
    "\\`@octocat\\` | *b*",
]


def result_with(text):
    finding = Finding(
        text,
        Kind(text),
        True,
        Origin(text),
        (text,),
        text,
        True,
        base=text,
        head=text,
        difference=text,
        place=Place(text, 1, text),
        trace=(text,),
        preview=text,
        size=1,
        owners=(text,),
    )
    reasons = (Reason(text, "slices", text, (1,), ((text,),)), Reason(text, "all", text, (2,)))
    plan = Plan("all", ((text,),), (text,), (), reasons)
    changed = (ChangedLine(text, 1, False, (text,)),)
    return Result(
        (SubjectResult(text, plan, 1, (finding,), changed=changed, notes=(text,)),), 0, text, text, notes=(text,)
    )


@pytest.mark.parametrize("text", HOSTILE)
def test_nothing_in_a_comment_becomes_markup_or_a_mention(text):
    blocks = MarkdownIt("gfm-like", {"linkify": False}).parse(comment(result_with(text)))
    tokens = [token for block in blocks for token in (block, *(block.children or ()))]
    assert not [token for token in tokens if token.type in ("link_open", "image", "html_block", "em_open")]
    assert {token.content for token in tokens if token.type == "html_inline"} == {"<sub>", "</sub>"}
    assert sum(token.type == "heading_open" for token in tokens) == 1
    assert not [token for token in tokens if token.type == "text" and ("@" in token.content or "#" in token.content)]


@pytest.mark.parametrize("text", HOSTILE)
def test_nothing_in_a_log_becomes_a_command(text):
    printed = "\n".join(for_log(line) for _, line in result_lines(result_with(text)))
    assert "##[" not in printed
    assert "\x1b" not in printed
    assert not [line for line in printed.splitlines() if line.lstrip().startswith("::")]


def terminal(result):
    return "\n".join(line for _, line in result_lines(result))


@pytest.mark.parametrize("report", [comment, terminal, sarif, junit])
def test_every_report_has_each_kind_of_finding_and_what_to_do_about_it(report):
    text = report(EVERY_KIND)
    shown = EVERY_KIND.findings[:5] if report is comment else EVERY_KIND.findings
    for finding in shown:
        assert f"compas replay compas-out/findings/kv-{finding.id}" in text
        assert f"list `{finding.id}` under `accept`" in text
    assert "Slowdown" in text and "a run of '9'" in text and "2,974 bytes" in text and "106.8 ms" in text
    assert "Broken round trip" in text and "reads back 7 in place of -7" in text


def test_a_command_to_paste_stays_one_command():
    finding = replace(results.CRASH, input="findings/a; b/input")
    assert "`compas replay 'my out/findings/a; b'`" in comment(results.result_with(finding), "my out")


def test_lines_without_a_feature_are_told_in_plain_words():
    texts = ["a function's definition" + FOR_MOST, "changed lines" + FOR_MOST, "new" + FOR_MANY, "new" + FOR_NONE]
    reasons = [Reason(text, "cover", "a.py", (line,)) for line, text in enumerate(texts, 1)]
    plan = Plan("cover", reasons=(*reasons, Reason("a watched file changed", "cover", "a.txt")))
    assert [line for line in comment(results.result_with(plan=plan)).splitlines() if line.startswith("- ")] == [
        "- Most inputs run `a.py:1-2`",
        "- No single feature leads to `a.py:3`",
        "- No known feature leads to `a.py:4`",
        "- All features: a watched file changed (`a.txt`)",
    ]


@pytest.mark.parametrize(
    ("preview", "shown"), [("a\t= 1  \nb\n\n", "a«\\t»= 1«2 spaces»\nb«\\n»«\\n»"), ("", "«an empty input»")]
)
def test_blanks_are_made_visible(preview, shown):
    finding = replace(results.CRASH, preview=preview, size=len(preview))
    assert f"```text\n{shown}\n```" in comment(results.result_with(finding))


def test_a_complaint_keeps_its_lines():
    finding = replace(results.CRASH, head="Refused: exit status 1: at line 1:\na = $\n    ^ no digit")
    blocks = MarkdownIt().parse(comment(results.result_with(finding)))
    assert [block.content for block in blocks if block.type == "fence"][-1] == finding.head + "\n"


def test_an_edit_of_the_harness_comes_right_after_the_verdict(repo):
    repo.edit("latin-1", "latin1", "fuzz/harness.py")
    text = comment(plan_change(load_config(repo.root), "HEAD").as_result())
    assert text.splitlines()[2].startswith("> This change edits what it is tested with: the harness")
    assert "head: the uncommitted edits" in text
