"""Plays a client's messages to aiosmtpd's server over a transport in memory, and returns what it answers."""

import asyncio
import logging
import zlib
from typing import Any, Literal

from aiosmtpd import smtp

LARGEST_MAIL = 6000
"""In bytes. The spec's largest valid mail is smaller, and its `too_much` larger."""
TURNS = 3
"""Of the event loop. The server never waits for anything but input, so it answers within these."""

logging.getLogger("mail.log").disabled = True


class Wire(asyncio.Transport):
    def __init__(self) -> None:
        super().__init__({"peername": ("192.0.2.1", 25)})
        self.written = bytearray()
        self.is_closed = False

    def write(self, data: Any) -> None:
        self.written += b"" if self.is_closed else data

    def close(self) -> None:
        self.is_closed = True

    def is_closing(self) -> bool:
        return self.is_closed

    def pause_reading(self) -> None:
        """A message is handed over whole."""

    def resume_reading(self) -> None:
        """It was never paused."""

    async def answer(self) -> bytes:
        for _ in range(TURNS):
            await asyncio.sleep(0)
        answer = bytes(self.written)
        self.written.clear()
        return answer


class Mailbox:
    """Takes any mail, and says what it got, so that a wrong envelope shows in the replies."""

    def __init__(self) -> None:
        self.errors: list[Exception] = []

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:
        route = session.host_name, envelope.mail_from, envelope.mail_options, envelope.rcpt_tos, envelope.smtp_utf8
        checksum = zlib.crc32(ascii(envelope.content).encode())
        return f"250 Queued {len(envelope.content)} bytes as {checksum:08x}: {route!a}"

    async def handle_exception(self, error: Exception) -> str:
        """The server would answer 500 and go on."""
        self.errors.append(error)
        return "451 Internal error"


class HookedMailbox(Mailbox):
    async def handle_EHLO(self, server: Any, session: Any, envelope: Any, name: str, lines: list[str]) -> list[str]:
        session.host_name = name
        return lines

    async def handle_RCPT(self, server: Any, session: Any, envelope: Any, address: str, options: list[str]) -> str:
        envelope.rcpt_tos.append(address)
        return f"250 Recipient {len(envelope.rcpt_tos)}"

    async def handle_VRFY(self, server: Any, session: Any, envelope: Any, address: str) -> str:
        return f"250 {address!a}"

    async def handle_RSET(self, server: Any, session: Any, envelope: Any) -> Any:
        return smtp.MISSING


def is_known(mechanism: str, login: bytes, password: bytes) -> bool:
    return (login, password) == (b"ada", b"secret")


def authenticate(server: Any, session: Any, envelope: Any, mechanism: str, given: Any) -> Any:
    if is_known(mechanism, *given):
        return smtp.AuthResult(success=True, auth_data=given)
    return smtp.AuthResult(success=False, handled=False, message="535 5.7.8 Not known here")


SERVERS: dict[str, tuple[type[Mailbox], dict[str, Any]]] = {
    "plain": (Mailbox, {"enable_SMTPUTF8": True}),
    "hooked": (HookedMailbox, {"enable_SMTPUTF8": True, "decode_data": True}),
    "limited": (Mailbox, {"decode_data": True, "command_call_limit": {"*": 6, "NOOP": 3}}),
    "submission": (Mailbox, {"authenticator": authenticate, "auth_required": True}),
}


async def play(messages: list[bytes], mailbox: Mailbox, settings: dict[str, Any]) -> list[bytes]:
    server = smtp.SMTP(
        mailbox,
        hostname="mail.example",
        ident="ESMTP",
        data_size_limit=LARGEST_MAIL,
        auth_require_tls=False,
        auth_callback=is_known,
        loop=asyncio.get_running_loop(),
        **settings,
    )
    wire = Wire()
    server.connection_made(wire)
    replies = [await wire.answer()]
    for message in messages:
        if wire.is_closed:
            break
        server.data_received(message)
        replies.append(await wire.answer())
    server.eof_received()
    server.connection_lost(None)
    await wire.answer()
    return replies


def read(messages: list[bytes], server: Literal["plain", "hooked", "limited", "submission"] = "plain") -> list[bytes]:
    """The greeting, then the answer to each message until the server hangs up."""
    kind, settings = SERVERS[server]
    mailbox = kind()
    replies = asyncio.run(play(messages, mailbox, settings))
    if mailbox.errors:
        raise mailbox.errors[0]
    return replies


feed = read
"""The server takes a stream, so a piece of a message is played like a whole one."""
