"""From a change to a server to a transcript."""

import json
import multiprocessing
import os
import runpy
import shutil
import sys

import pytest

import compas_ci
from compas_ci.config import load_config
from compas_ci.inputs.specs import supply_of
from compas_ci.model.messages import from_lines
from compas_ci.model.slices import Recipe, Slice
from tests.protocols.store import CONFIG, HARNESS, SERVER, SPEC
from tests.support import Repo

STAYS_OPEN = ('close(self):\n        self.is_open = False\n        return b"ok', 'close(self):\n        return "ok')
"""Its reply is also text now: a changed result that the spec allows, and that must not hide the later wrong reply."""
CLOSE_CRASHES = ("    def close(self):\n", "    def close(self):\n        assert len(self.items) < 2\n")
SECOND_OPEN = ("    def open(self):\n", "    def open(self):\n        assert not self.is_open\n")
LINES = """
    rest = b""

    def receive(self, piece):
        *lines, self.rest = (self.rest + piece).split(b"\\n")
        return [self.handle(line + b"\\n") for line in lines]
"""
FEED = """

def feed(pieces, idle):
    return [b"ready\\n", *map(store.Server().receive, pieces)]


talk = feed
"""


@pytest.fixture(scope="module")
def _store(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("store"))
    for name, text in {"store.py": SERVER, "harness.py": HARNESS, "store.fan": SPEC, "compas.yml": CONFIG}.items():
        repo.write(name, text)
    assert repo.compas("map", "build", "--inputs", 400, "--jobs", 1).status == 0
    repo.commit()
    return repo


@pytest.fixture
def store(_store, tmp_path):
    return Repo(shutil.copytree(_store.root, tmp_path / "store"))


def messages(repo, finding):
    return from_lines((repo.root / "compas-out" / finding["input"]).read_bytes())


def _run_tests(root, script):
    os.chdir(root)
    sys.path.insert(0, str(root))
    sys.dont_write_bytecode = True
    for name, test in runpy.run_path(str(script)).items():
        if name.startswith("test_"):
            test()


def passes_its_test(repo, finding):
    """In a fork, since a new interpreter would take a second to import pytest."""
    script = (repo.root / "compas-out" / finding["input"]).with_name("regression.py")
    child = multiprocessing.get_context("fork").Process(target=_run_tests, args=(repo.root, script))
    child.start()
    child.join()
    return child.exitcode == 0


def test_a_crash_is_selected_reduced_and_told_as_a_transcript(store):
    store.edit(*CLOSE_CRASHES, "store.py")
    result = store.run(status=1, inputs=30)
    (finding,) = result["findings"]
    assert (result["plan"]["mode"], result["plan"]["features"]) == ("slices", ["opened=close", "sends=close"])
    assert [message[:3] for message in messages(store, finding)] == [b"OPE", b"PUT", b"PUT", b"CLO"]
    assert "put.later=put" in finding["features"] or "put.next=put" in finding["features"]
    assert finding["preview"].startswith("Server: ready\\n\nClient: OPEN\\n\nServer: ok\\n\n")
    assert finding["preview"].endswith("\nClient: CLOSE\\n")
    assert store.compas("replay", finding["id"]).status == 1
    assert not passes_its_test(store, finding)
    store.git("checkout", "store.py")
    assert passes_its_test(store, finding)


def test_a_reply_that_the_spec_does_not_allow_names_the_state(store):
    store.edit(*STAYS_OPEN, "store.py")
    finding = store.run(status=1, inputs=30)["findings"][0]
    assert (finding["kind"], finding["state"]) == ("changed", "<start> > <opened> > <closed>")
    assert [message[:3] for message in messages(store, finding)] == [b"OPE", b"CLO", b"PUT"]
    assert finding["head"] == "replies ok\\n, where the spec asks for <no>"
    assert "Reply that the spec does not allow" in store.comment


def test_a_reply_that_the_base_gets_wrong_too_is_only_a_change(store):
    store.edit('return b"no\\n"', 'return b"nope\\n"', "store.py")
    store.commit()
    store.edit("nope", "never", "store.py")
    findings = store.run(status=0, inputs=12)["findings"]
    assert findings
    assert {(finding["kind"], finding["state"]) for finding in findings} == {("changed", "")}


def test_a_message_out_of_turn_is_found_by_mutation(store):
    store.edit(*SECOND_OPEN, "store.py")
    (finding,) = store.run(status=1, inputs=80)["findings"]
    assert (finding["origin"], messages(store, finding)) == ("mutated", [b"OPEN\n", b"OPEN\n"])


def test_a_file_of_messages_is_reduced_and_can_be_a_seed(store):
    store.write("long.txt", "PUT x\\n\r\nOPEN\\n\r\nPUT aa\\n\r\nPUT bb\\n\r\nPUT cc\\n\r\nCLOSE\\n\r\nQUIT\\n\r\n")
    store.configure("    seeds: [long.txt]\n")
    store.edit(*CLOSE_CRASHES, "store.py")
    assert store.compas("reduce", "long.txt").status in (0, 1)
    assert len(store.read("long.txt.reduced").splitlines()) == 4
    config = load_config(store.root)
    supply = supply_of(config, config.only(()))
    (seed,) = supply.make(Recipe(0, Slice(), 0, sample=name) for name in supply.stock.specimens)
    assert "put.next=close" in supply.model.labels(seed.mask)


def test_the_commands_on_a_spec(store):
    assert "open.next (optional, any of): put | close" in store.compas("features", "store.fan").output
    assert store.compas("generate", "store", "open.next=put", "-n", 3, "-d", "made").status == 0
    first = json.loads(store.read("made/labels.jsonl").splitlines()[0])
    assert "OPEN\\n\nPUT " in store.read(f"made/{first['file']}")
    assert "cannot be written as a spec" in store.compas("slice", "store", "-o", "slice.fan").output


def test_a_message_that_is_cut_in_two(store):
    store.write("harness.py", HARNESS + FEED)
    store.write("store.py", SERVER + LINES)
    store.configure("    feed: harness.py:feed\n")
    store.edit("self.rest + piece", "self.rest.removesuffix(b'CL') + piece", "store.py")
    (finding,) = store.run(status=1, inputs=16)["findings"]
    assert (messages(store, finding), finding["cuts"]) == ([b"OPEN\n", b"CLOSE\n"], [7])
    assert finding["preview"].endswith("cut inside b'CLOSE' of <close>: b'OPEN\\n', b'CL', b'OSE\\n'")
    assert store.compas("replay", finding["id"]).status == 1
    assert not passes_its_test(store, finding)
    store.git("checkout", "store.py")
    assert passes_its_test(store, finding)


def test_a_function_is_compared_on_sequences(store):
    store.write("other.py", "import harness\n\ndef talk(messages):\n    return harness.talk(messages, False)\n")
    done = store.compas("compare", "store", "store", "other.py:talk", "--inputs", 20)
    assert done.status == 0, done.output


def test_a_sample_has_its_messages(store):
    (sample,) = compas_ci.generate(str(store.root / "store.fan"), "sends=quit", count=1)
    assert sample.messages[-1] == b"QUIT\n"


def test_a_new_message_selects_its_values_and_its_orders(store):
    store.edit(
        "<Client:quit>\n", '<Client:quit> | <Client:list> <Server:ok> <closed>\n<list> ::= "LIST\\n"\n', "store.fan"
    )
    plan = store.plan()
    assert (plan["mode"], plan["features"]) == ("slices", ["closed=list"])
    assert ["list.next=open"] in plan["also"]


def test_init_finds_the_spec_and_writes_the_party_and_a_harness_for_messages(tmp_path):
    repo = Repo.create(tmp_path)
    repo.write("store/__init__.py", SERVER)
    repo.write(".compas/store.fan", SPEC)
    assert repo.compas("init").status == 0
    assert "spec: .compas/store.fan\n    party: Client" in repo.read("compas.yml")
    assert "def read(messages: list[bytes])" in repo.read(".compas/harness.py")
