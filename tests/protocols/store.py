"""A small protocol with its server. The spec is the one in the docs."""

import re

from benchmarks.subjects import ROOT
from compas_ci.features.extract import extract
from compas_ci.generation.sequences import generator_of
from compas_ci.spec.parties import as_sent_by
from tests.spec.helpers import grammar_of

SPEC = re.search(r"(?s)```\n(<start>.*?)```", (ROOT / "docs/protocols.md").read_text(encoding="utf-8"))[1]

SERVER = """\
class Server:
    def __init__(self):
        self.is_open = False
        self.items = []

    def open(self):
        self.is_open = True
        return b"ok\\n"

    def close(self):
        self.is_open = False
        return b"ok\\n"

    def put(self, item):
        if not self.is_open:
            return b"no\\n"
        self.items.append(item)
        return b"ok\\n"

    def handle(self, message):
        if message == b"OPEN\\n":
            return self.open()
        if message == b"CLOSE\\n":
            return self.close()
        if message.startswith(b"PUT "):
            return self.put(message[4:])
        return b""
"""

HARNESS = """\
import store


def talk(messages, idle):
    assert type(messages) is list
    server = store.Server()
    return [b"ready\\n", *map(server.handle, messages)]
"""

CONFIG = """\
subjects:
  store:
    spec: store.fan
    party: Client
    harness: harness.py:talk
    sources: [store.py]
    options: {idle: [false, true]}
"""


def generator(text=SPEC, party="Client", **how):
    return generator_of(extract(as_sent_by(grammar_of(text), party), **how))
