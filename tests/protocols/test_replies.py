"""Which replies a spec allows."""

import pytest

from compas_ci.spec.replies import Referee
from tests.protocols.store import SPEC
from tests.spec.helpers import grammar_of

TALK = [b"OPEN\n", b"CLOSE\n", b"PUT a\n"]
MAY_END = '<start> ::= <C:a> (<S:ok> <C:a> <S:ok> | <S:no>)\n<a> ::= "a"\n<ok> ::= "+"\n<no> ::= "-"'
ECHO = '<start> ::= <C:said> <S:echo>\n<said> ::= r"[a-z]+"\n<echo> ::= r"[a-z]+"\nwhere str(<echo>) == str(<said>)'


@pytest.mark.parametrize(
    ("replies", "breach", "sent", "last_rule"),
    [
        (b"ready\nok\nok\nno\n", "", 3, ""),
        (b"ok\nok\nno\n", "", 3, ""),
        (b"ready\nok\nok\nok\n", "<no>", 3, "<closed>"),
        (b"ready\nok\nno\nno\n", "<ok>", 2, "<opened>"),
        (b"ready\nok\n", "<ok>", 2, "<opened>"),
        (b"ready\nok\nok\nno\nno\n", "no further reply", 3, "<closed>"),
    ],
)
def test_a_conversation(replies, breach, sent, last_rule):
    verdict = Referee(grammar_of(SPEC), "Client").judge(TALK, replies)
    assert (verdict.breach, verdict.sent, verdict.state.rpartition(" ")[2]) == (breach, sent, last_rule)


def test_a_reply_may_end_the_conversation_early():
    verdict = Referee(grammar_of(MAY_END), "C").judge([b"a", b"a"], b"-?")
    assert (verdict.breach, verdict.sent) == ("", 1)


def test_a_clause_on_a_reply():
    referee = Referee(grammar_of(ECHO), "C")
    assert not referee.judge([b"abc"], b"abc").breach
    assert "str(<echo>) == str(<said>)" in referee.judge([b"abc"], b"abd").breach


def test_too_much_is_not_judged():
    assert Referee(grammar_of(ECHO), "C").judge([b"a"], b"a" * 70_000) is None
