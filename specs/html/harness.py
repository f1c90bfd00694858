"""Reads UTF-8 markup with html.parser: whole and in pieces, with references converted and not."""

import codecs
from functools import lru_cache
from html.parser import HTMLParser
from typing import Any

MOST_PIECES = 48
"""The parser scans an unfinished construct again for each piece, so their number is bounded."""

Events = list[tuple[Any, ...]]


class Recorder(HTMLParser):
    """Notes each event with its position, then lets the default handler run."""

    def __init__(self, convert_charrefs: bool) -> None:
        super().__init__(convert_charrefs=convert_charrefs)
        self.events: Events = []

    def note(self, kind: str, *details: Any) -> None:
        self.events.append((kind, *details, self.getpos()))

    def handle_data(self, data: str) -> None:
        # Where text is split is not promised, so neighbouring runs are joined.
        if self.events and self.events[-1][0] == "data":
            _, before, position = self.events[-1]
            self.events[-1] = ("data", before + data, position)
        else:
            self.note("data", data)
        super().handle_data(data)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.note("starttag", tag, attrs, self.get_starttag_text())
        super().handle_starttag(tag, attrs)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.note("startendtag", tag)
        super().handle_startendtag(tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        self.note("endtag", tag)
        super().handle_endtag(tag)

    def handle_charref(self, name: str) -> None:
        self.note("charref", name)
        super().handle_charref(name)

    def handle_entityref(self, name: str) -> None:
        self.note("entityref", name)
        super().handle_entityref(name)

    def handle_comment(self, data: str) -> None:
        self.note("comment", data)
        super().handle_comment(data)

    def handle_decl(self, decl: str) -> None:
        self.note("decl", decl)
        super().handle_decl(decl)

    def handle_pi(self, data: str) -> None:
        self.note("pi", data)
        super().handle_pi(data)

    def unknown_decl(self, data: str) -> None:
        self.note("unknown_decl", data)
        super().unknown_decl(data)


class DeclarationRecorder(Recorder):
    """Reads `<!...>` with the SGML scanner that _markupbase offers to subclasses, and HTMLParser never calls."""

    def parse_html_declaration(self, i: int) -> int:
        try:
            return self.parse_declaration(i)
        except AssertionError as refusal:
            # HTMLParser itself takes such a document, so this is a result and not a rejection.
            self.note("refused", str(refusal))
            return super().parse_html_declaration(i)


def events(parser: Recorder, pieces: list[str]) -> Events:
    for piece in pieces:
        parser.feed(piece)
    parser.close()
    return parser.events


def read(data: bytes) -> dict[str, Events]:
    text = data.decode("utf-8-sig")
    size = max(3, len(text) // MOST_PIECES + 1)
    pieces = [text[at : at + size] for at in range(0, len(text), size)]
    return {
        "converted": events(Recorder(True), [text]),
        "unconverted": events(Recorder(False), [text]),
        "converted_pieces": events(Recorder(True), pieces),
        "unconverted_pieces": events(Recorder(False), pieces),
        "declarations": events(DeclarationRecorder(True), pieces),
    }


read_once = lru_cache(maxsize=1)(read)


def feed(pieces: list[bytes]) -> dict[str, Events]:
    """The two readings of the whole text are made from these pieces. The others have pieces of their own."""
    texts = list(codecs.iterdecode(pieces, "utf-8-sig"))
    fed = {"converted": events(Recorder(True), texts), "unconverted": events(Recorder(False), texts)}
    return read_once(b"".join(pieces)) | fed
