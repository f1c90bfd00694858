"""The cases, which were chosen after the specs were written and before any ran. They are model-labelled.

Planted faults: for each protocol, a crash and a wrong reply that take two, three and four messages.

Fixes: the three newest commits of each library that correct its answer to some bytes on a connection without TLS,
and whose message cites no security advisory.
"""

from dataclasses import dataclass
from typing import NamedTuple


class Edit(NamedTuple):
    file: str
    old: str
    new: str


@dataclass(frozen=True)
class Planted:
    subject: str
    title: str
    steps: int
    """The messages of the shortest sequence that the spec allows and that shows the fault."""
    named_by: str
    """A regular expression. The plan selects by feature if it is narrow, and one of its values has this."""
    edits: tuple[Edit, ...]


@dataclass(frozen=True)
class Fix:
    subject: str
    commit: str
    title: str
    witness: tuple[bytes, ...]
    """Gets another answer before the fix. It only confirms the case, and no run sees it."""
    is_early: bool = False
    """The library is too old for any but the harness's plain server."""


def _before(file: str, line: str, *added: str) -> Edit:
    """Adds lines before one, as far indented as that."""
    indent = line[: len(line) - len(line.lstrip())]
    return Edit(file, f"\n{line}", "".join(f"\n{indent}{one}" for one in added) + f"\n{line}")


_SMTP = "aiosmtpd/smtp.py"
_HELO = "        self.session.extended_smtp = False"
_EHLO = "        response = ['250-' + self.hostname, ]"
_RCPT = "        log.info('%r recip: %s', self.session.peer, address)"
_RSET = "self._set_rset_state()\n        if hasattr(self, 'rset_hook')"
_SMTP_FAULTS = {
    ("HELO after EHLO crashes", 2, "helo"): [
        _before(_SMTP, _HELO, "if self.session.extended_smtp:", "    del self.session.extensions")
    ],
    ("the first AUTH counts as a second", 2, "auth|log_in"): [
        Edit(_SMTP, "elif self.session.authenticated:", "elif self.session.authenticated is not False:")
    ],
    ("EHLO after MAIL crashes", 3, "ehlo"): [
        _before(_SMTP, _EHLO, "if self.envelope.mail_from:", "    self.envelope.rcpt_tos.pop()")
    ],
    ("DATA needs only a sender", 3, "data"): [
        Edit(_SMTP, "if not self.envelope.rcpt_tos:", "if not self.envelope.mail_from:")
    ],
    ("a second recipient crashes", 4, "rcpt"): [_before(_SMTP, _RCPT, "(only,) = self.envelope.rcpt_tos")],
    ("RSET keeps the sender", 4, "rset"): [
        Edit(_SMTP, _RSET, _RSET.replace("_set_rset_state()", "envelope.rcpt_tos.clear()"))
    ],
}

_CONNECTION, _READERS = "h11/_connection.py", "h11/_readers.py"
_OFFER = "                self._cstate.process_client_switch_proposal(_SWITCH_UPGRADE)"
_TUNNEL = "                self._cstate.process_client_switch_proposal(_SWITCH_CONNECT)"
_EXPECT = "            self.client_is_waiting_for_100_continue = True"
_LAST_CHUNK = "                self._reading_trailer = True"
_CHUNK_END = "            chunk_end = True"
_IS_MARKED = "assert self.our_role is CLIENT or not hasattr(self._receive_buffer, 'mark')"
_HTTP_FAULTS = {
    ("a second offer to upgrade crashes", 2, "upgrade|offer"): [
        _before(_CONNECTION, _OFFER, "assert not hasattr(self, 'offered')", "self.offered = True")
    ],
    ("an offer to upgrade ends the connection", 2, "upgrade|offer"): [
        _before(_CONNECTION, _OFFER, "self._cstate.process_keep_alive_disabled()")
    ],
    ("an offer after a chunked body crashes", 3, "upgrade|offer"): [
        _before(_READERS, _LAST_CHUNK, "buf.mark = True"),
        _before(_CONNECTION, _OFFER, _IS_MARKED),
    ],
    ("only the first request gets 100 Continue", 3, "expecting"): [
        Edit(_CONNECTION, _EXPECT, _EXPECT.replace("True", "not hasattr(self, 'asked')\n            self.asked = True"))
    ],
    ("CONNECT after a chunk crashes", 4, "connect"): [
        _before(_READERS, _CHUNK_END, "buf.mark = True"),
        _before(_CONNECTION, _TUNNEL, _IS_MARKED),
    ],
    ("the end of a second chunk stays in the buffer", 4, "chunk"): [
        _before(_READERS, _CHUNK_END, "self._bytes_to_discard *= not hasattr(self, 'had')", "self.had = True")
    ],
}

_COMMENT_END = "match = _commentclose.search(rawdata, i+4)"
_GOING_ON = (
    "match = _commentclose.search(rawdata, i + max(4, getattr(self, 'searched', 0)))\n"
    "        self.searched = 0 if match else len(rawdata) - i"
)
_HTML_FAULTS = {
    ("the search for `-->` goes on where the last piece ended", 1, "comment"): [
        Edit("_markupbase.py", _COMMENT_END, _GOING_ON)
    ],
    ("a long reference at the end of a piece is not waited for", 1, "ref"): [
        Edit("html/parser.py", "max(i, n-34)", "max(i, n-4)")
    ],
}
PLANTED = [
    Planted(subject, *facts, tuple(edits))
    for subject, faults in (("smtp", _SMTP_FAULTS), ("http", _HTTP_FAULTS), ("html", _HTML_FAULTS))
    for facts, edits in faults.items()
]

_PUT = b"PUT / HTTP/1.1\r\nHost: a\r\n"
_CHUNKED = _PUT + b"Transfer-Encoding: chunked\r\n\r\n"
_GREETING = b"EHLO a\r\n"
FIXES = [
    Fix("http", "60782ad", "a length of over 20 digits", (_PUT + b"Content-Length: %d\r\n\r\n" % 10**20,)),
    Fix("http", "dff7cc3", "what follows a chunk", (_CHUNKED, b"1\r\nxab0\r\n\r\n")),
    Fix("http", "26ec787", "blanks after a chunk's size", (_CHUNKED, b"0 \r\n\r\n")),
    Fix("smtp", "3eeeff5", "a local part of over 64 bytes", (_GREETING, b"MAIL FROM:<%b@a>\r\n" % (b"a" * 65))),
    Fix("smtp", "1ac77bc", "a lone `=` in AUTH", (_GREETING, b"AUTH PLAIN =\r\n"), is_early=True),
    Fix(
        "smtp",
        "73b7284",
        "long lines",
        (_GREETING, b"MAIL FROM:<a@a>\r\n", b"RCPT TO:<a@a>\r\n", b"DATA\r\n", b"x" * 2000 + b"\r\n.\r\n"),
        is_early=True,
    ),
]
