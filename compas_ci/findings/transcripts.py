"""A finding of a protocol: the replies that the spec does not allow, and the conversation as text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from compas_ci.execution.outcome import OK, Outcome
from compas_ci.execution.sides import Pair, Sides
from compas_ci.execution.worker.texts import texts_in
from compas_ci.findings.symptoms import Symptom
from compas_ci.model.enums import Kind
from compas_ci.model.messages import escaped
from compas_ci.model.result import Finding
from compas_ci.spec.replies import Referee, Verdict

FORBIDDEN_REPLY = Symptom(Kind.CHANGED, True, ("reply",))
"""One for all messages: a state that was left wrong spoils the reply to whichever comes next."""
_MOST_LINES = 12
"""Of a transcript. Its end matters most."""
_WIDTH, _WIDTH_OF_REPLIES = 110, 60
"""A message is what a reader must send again. Of a reply, the start says enough."""

Line = tuple[str, bytes]
"""Who says what."""


def _verdict(outcome: Outcome, referee: Referee) -> Verdict | None:
    replies = texts_in(outcome.tree) if outcome.status == OK and outcome.tree is not None else None
    return None if replies is None else referee.judge(outcome.messages, b"".join(replies))


def _new_breach(pair: Pair, sides: Sides) -> tuple[Verdict, Verdict] | None:
    """The verdicts on the head and on the base."""
    head, base = pair
    if not sides.head.subject.party or not base or not sides.shares_harness or head.digest == base.digest:
        return None
    ours = _verdict(head, sides.referee)
    theirs = _verdict(base, sides.referee) if ours and ours.breach else None
    if ours and theirs and (theirs.sent > ours.sent or (theirs.sent == ours.sent and not theirs.breach)):
        return ours, theirs
    return None


def forbidden_reply(pair: Pair, sides: Sides) -> Symptom | None:
    """The spec allows the base's reply to a message, and not the head's."""
    return FORBIDDEN_REPLY if _new_breach(pair, sides) else None


def _text(data: bytes, width: int) -> str:
    text = escaped(data).decode()
    return text if len(text) <= width else f"{text[:width]}… ({len(data):,} bytes)"


def _answer(verdict: Verdict, sent: int, party: str) -> str:
    """What came after so many of the party's messages."""
    texts = []
    seen = 0
    for move, data in verdict.turns:
        is_own = move.message is not None and move.message.sender == party
        seen += is_own
        texts += [data] if seen == sent and not is_own else []
    answer = b"".join(texts) + (verdict.rest if verdict.sent == sent else b"")
    return f"replies {_text(answer, _WIDTH)}" if answer else "does not reply"


def _by_count(outcome: Outcome, party: str, other: str) -> Iterator[Line]:
    """Where the spec does not tell: a harness mostly returns a reply for each message, perhaps after a greeting."""
    replies = (texts_in(outcome.tree) if outcome.status == OK else None) or []
    if len(replies) > len(outcome.messages):
        yield other, replies.pop(0)
    is_paired = len(replies) == len(outcome.messages)
    for message, reply in zip_longest(outcome.messages, replies if is_paired else ()):
        yield party, message
        yield other, reply or b""
    yield other, b"" if is_paired else b"".join(replies)


def _lines(outcome: Outcome, referee: Referee) -> list[Line]:
    verdict = _verdict(outcome, referee)
    if verdict and verdict.sent == len(outcome.messages):
        lines = [(move.message.sender, data) for move, data in verdict.turns if move.message]
        lines.append((referee.other, verdict.rest))
    else:
        lines = list(_by_count(outcome, referee.party, referee.other))
    return [(sender, data) for sender, data in lines if data or sender == referee.party]


def transcript(lines: Sequence[Line], party: str) -> str:
    left_out = len(lines) - _MOST_LINES + 1 if len(lines) > _MOST_LINES else 0
    texts = [f"{who}: {_text(data, _WIDTH if who == party else _WIDTH_OF_REPLIES)}" for who, data in lines[left_out:]]
    return "\n".join([f"… {left_out:,} earlier messages"] * bool(left_out) + texts)


def with_transcript(finding: Finding, pair: Pair, sides: Sides) -> Finding:
    """A head that fails returns no replies, so the base's are shown up to the last message."""
    party = sides.head.subject.party
    head, base = pair
    lines = _lines(base if head.status != OK and base else head, sides.referee)
    while head.status != OK and lines and lines[-1][0] != party:
        lines.pop()
    finding = replace(finding, preview=transcript(lines, party))
    verdicts = _new_breach(pair, sides)
    if not verdicts:
        return finding
    ours, theirs = verdicts
    return replace(
        finding,
        state=ours.state,
        difference=ours.state,
        head=f"{_answer(ours, ours.sent, party)}, where the spec asks for {ours.breach}",
        base=_answer(theirs, ours.sent, party),
    )
