"""Text from inputs, diffs and tested code stays text."""

import pytest
from markdown_it import MarkdownIt

from compas_ci.model.enums import Kind, Origin
from compas_ci.model.result import ChangedLine, Finding, Place, Plan, Reason, Result, SubjectResult
from compas_ci.report.markdown import comment
from compas_ci.report.terminal import result_lines
from compas_ci.report.text import for_log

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
