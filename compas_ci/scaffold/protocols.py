"""What a first config needs for a protocol spec: a party, and a harness that takes its messages."""

from pathlib import Path

from compas_ci.errors import CompasError
from compas_ci.scaffold.evidence import Guess
from compas_ci.scaffold.harness import Harness
from compas_ci.scaffold.texts import HARNESS_FILE
from compas_ci.spec.load import load
from compas_ci.spec.parties import USUAL_PARTY, senders

_BLANK = '''\
"""Compás CI calls `read` with each sequence of messages. Return all replies, to be compared and checked."""


def read(messages: list[bytes]) -> list[bytes]:
    raise NotImplementedError("play the messages to your code here, and return its replies")
'''


def party_of(root: Path, spec: str) -> Guess[str] | None:
    """None unless it is a protocol spec. What is wrong with a spec is for the first map build to say."""
    try:
        known = senders(load(spec, root))
    except CompasError:
        return None
    if not known:
        return None
    likely = (name for name in known if name.startswith(USUAL_PARTY))
    return Guess(next(likely, known[0]), f"the spec's senders are {', '.join(known)}")


def blank_harness() -> Harness:
    return Harness([f"Play the messages to your code in {HARNESS_FILE}."], None, text=_BLANK)
