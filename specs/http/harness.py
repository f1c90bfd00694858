"""Plays a client's messages to a server built on h11, and returns what it answers.

The server is half a proxy. It writes each request out again with a client connection of h11 and answers with that
text, and the client connection must be able to read the answer. So both roles run, and a misread request shows.
"""

import contextlib
import zlib
from typing import Any

import h11

LONGEST_HEAD = 4096
STATUSES = {b"/empty": 204, b"/unchanged": 304}


class Server:
    def __init__(self) -> None:
        self.connection = h11.Connection(h11.SERVER, max_incomplete_event_size=LONGEST_HEAD)
        self.client = h11.Connection(h11.CLIENT)
        self.request: Any = None
        self.seen = b""
        self.written = b""

    def forward(self, event: Any) -> None:
        self.seen += self.client.send(event) or b""

    def send(self, *events: Any) -> None:
        """Each event must come out of the client connection as it went in."""
        for event in events:
            data = self.connection.send(event) or b""
            self.written += data
            if data:
                self.client.receive_data(data)
            elif self.connection.our_state is h11.MUST_CLOSE:
                self.client.receive_data(b"")
            echo: Any = self.client.next_event()
            for name in ("status_code", "data"):
                assert getattr(echo, name, None) == getattr(event, name, None), f"the client read another {name}"

    def begin(self, request: Any) -> None:
        self.request = request
        self.seen = b"version " + request.http_version + b": "
        headers = list(request.headers)
        headers += [] if b"host" in dict(headers) else [(b"host", b"")]
        self.forward(h11.Request(method=request.method, target=request.target, headers=headers))
        if self.connection.they_are_waiting_for_100_continue:
            self.send(h11.InformationalResponse(status_code=100, headers=[]))

    def respond(self) -> None:
        request = self.request
        text = ascii(self.seen).encode() + b"\n"
        headers = [("ETag", f'"{zlib.crc32(text):08x}"')]
        path = b"/" + request.target.partition(b"?")[0].rpartition(b"/")[2]
        if request.method == b"CONNECT":
            self.send(h11.Response(status_code=200, headers=headers))
        elif (b"upgrade", b"echo") in list(request.headers):
            self.send(h11.InformationalResponse(status_code=101, headers=[*headers, ("Upgrade", "echo")]))
        else:
            status = STATUSES.get(path, 200)
            is_streamed = path == b"/streamed"
            headers += [] if is_streamed else [("Content-Length", str(len(text)))]
            self.send(h11.Response(status_code=status, headers=headers, reason=b"Fine"))
            has_body = status == 200 and request.method != b"HEAD"
            has_trailer = has_body and is_streamed and request.http_version >= b"1.1"
            self.send(*[h11.Data(data=text)] * has_body, h11.EndOfMessage(headers=headers * has_trailer))

    def refuse(self, error: h11.RemoteProtocolError) -> None:
        response = h11.Response(status_code=error.error_status_hint, headers=[("Content-Length", "0")])
        self.written += self.connection.send(response) or b""
        self.written += self.connection.send(h11.EndOfMessage()) or b""

    def take(self, event: Any) -> None:
        if isinstance(event, h11.Request):
            self.begin(event)
            return
        self.forward(event)
        if isinstance(event, h11.EndOfMessage):
            self.respond()
        if self.connection.states == {h11.CLIENT: h11.DONE, h11.SERVER: h11.DONE}:
            self.connection.start_next_cycle()
            self.client.start_next_cycle()

    def receive(self, message: bytes) -> bytes:
        self.written = b""
        if message:  # No bytes would mean that the client has hung up.
            self.connection.receive_data(message)
        while self.connection.our_state in (h11.IDLE, h11.SEND_RESPONSE):
            try:
                event = self.connection.next_event()
            except h11.RemoteProtocolError as error:
                self.refuse(error)
                break
            if event is h11.NEED_DATA or event is h11.PAUSED:
                break
            self.take(event)
        return self.written

    def hang_up(self) -> None:
        with contextlib.suppress(h11.RemoteProtocolError):
            self.connection.receive_data(b"")
            self.connection.next_event()
        if self.connection.our_state in (h11.IDLE, h11.MUST_CLOSE):
            self.connection.send(h11.ConnectionClosed())


def read(messages: list[bytes]) -> list[bytes]:
    """The answer to each message, which is empty until a request is whole."""
    server = Server()
    replies = [server.receive(message) for message in messages]
    server.hang_up()
    return replies


feed = read
"""The server takes a stream, so a piece of a message is played like a whole one."""
