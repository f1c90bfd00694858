"""With `rewrite`, what is written must be read back as the same result."""

import json
import re
import subprocess
import sys

import pytest

from compas_ci.execution.worker.canonical import encode
from compas_ci.execution.worker.writing import lost_parts
from tests.findings.test_identity import accept
from tests.jobs.test_run import only
from tests.support import FILE

WRITER = """
def spell(value):
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return f"'{value}'"
    if isinstance(value, list):
        return "[" + "".join(spell(item) + ";" for item in value) + "]"
    if isinstance(value, tuple):
        return f"${value[1]:02x}"
    return str(value)


def write(pairs):
    return "plain\\n" + "".join(f"{key}={spell(value)}\\n" for key, value in pairs)
"""
HARNESS = """\
from kv import parser


def read(data):
    return {"pairs": parser.loads(data.decode("latin-1")), "loud": data.startswith(b"loud")}


def rewrite(data):
    return parser.write(read(data)["pairs"]).encode("latin-1", "replace")
"""
LOSES_SIGN = ("    return str(value)", "    return str(abs(value))")
UNREADABLE = (":02x}", ":x}")
DECLINES = ("""        return f"'{value}'"\n""", "        raise KvError('no text')\n")
CRASHES = ('        return "yes" if value else "no"', '        return {True: "yes"}[value]')
OTHER_BYTES = ("{spell(value)}\\n", "{spell(value)} #\\n")


@pytest.fixture
def writing(repo):
    repo.write(FILE, repo.read(FILE) + "\n" + WRITER)
    repo.write("fuzz/harness.py", HARNESS)
    repo.configure("    rewrite: fuzz/harness.py:rewrite\n")
    return repo


def passes_its_test(repo, finding):
    script = (repo.root / "compas-out" / finding["input"]).with_name("regression.py")
    runner = f"import runpy; [test() for name, test in runpy.run_path({str(script)!r}).items() if name[:5] == 'test_']"
    return subprocess.run([sys.executable, "-B", "-c", runner], cwd=repo.root, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("edit", "kind", "said"),
    [
        (LOSES_SIGN, "round-trip", "and reads back 1 in place of -1"),
        (UNREADABLE, "round-trip", "and refuses that: KvError: bad colour"),
        (DECLINES, "round-trip", "does not write it: KvError: no text"),
        (CRASHES, "crash", "KeyError: False"),
        (OTHER_BYTES, "changed", " #"),
    ],
)
def test_a_fault_of_the_writer_is_one_finding_that_replays_until_it_is_mended(writing, edit, kind, said):
    writing.edit(*edit)
    finding = only(writing.run(status=int(kind == "crash")))
    assert (finding["kind"], finding["origin"]) == (kind, "valid")
    assert said in re.sub(r"\d+", "1", finding["head"])
    assert finding["size"] < 16
    assert writing.compas("replay", finding["id"]).status == 1
    assert not passes_its_test(writing, finding)
    writing.edit(*reversed(edit))
    assert writing.compas("replay", finding["id"]).status == 0
    assert passes_its_test(writing, finding)


def test_a_round_trip_fails_on_request_is_merged_from_shards_and_can_be_accepted(writing):
    writing.configure("fail-on: [round-trip]\n")
    writing.edit(*UNREADABLE)
    finding = only(writing.run(status=1))
    assert finding["features"] == ["value=colour"]
    assert "Broken round trip" in writing.comment
    for part in (1, 2):
        writing.compas("run", "--base", "HEAD", "--inputs", 200, "-j1", "--shard", f"{part}/2", "--out", f"../{part}")
    assert writing.compas("merge", "../1", "../2").status == 1
    assert only(json.loads(writing.read("compas-out/result.json"))["subjects"][0])["id"] == finding["id"]
    accept(writing, finding["id"])
    assert writing.run(status=0)["findings"][0]["accepted"]


def test_what_the_base_loses_too_is_no_finding(writing):
    writing.edit(*LOSES_SIGN)
    writing.commit()
    writing.edit("str(abs(value))", "repr(abs(value))")
    subject = writing.run(status=0)
    assert not subject["findings"]
    assert all(line["reached"] for line in subject["changed"])


def test_output_that_varies_is_a_note(writing):
    writing.edit("{spell(value)}\\n", "{spell(value)} #{__import__('os').urandom(8).hex()}\\n")
    subject = writing.run(status=0, inputs=30)
    assert not subject["findings"] and not subject["flaky"]
    assert "varies for one input" in writing.comment


def test_the_writers_lines_are_in_the_map(writing):
    assert writing.compas("map", "build", "--inputs", 300, "-j1").status == 0
    assert "value=colour" in writing.compas("why", f"{FILE}:{writing.line(':02x}')}").output


@pytest.mark.parametrize(
    ("body", "said"),
    [("return None", "must return bytes, not NoneType"), ("return b'junk'", "`rewrite` wrote none of")],
)
def test_a_useless_rewrite_is_an_error(repo, body, said):
    repo.write("fuzz/write.py", f"def rewrite(data):\n    {body}\n")
    repo.configure("    rewrite: fuzz/write.py:rewrite\n")
    repo.run(base=None, status=2)
    assert said in repo.output


def test_parts_are_named_entries_and_items_of_short_lists():
    def lost(before, after):
        return lost_parts(encode(before), encode(after))

    assert lost({"a": 1, "b": 2, "c": 3}, {"a": True, "c": 3}) == (("a",), ("b",))
    assert lost({"frames": [{"dots": 1, "info": 2}]}, {"frames": [{"dots": 1, "info": 3}]}) == (("frames", 0, "info"),)
    assert lost({1: 1}, {1: 2}) == lost([1], [1, 2]) == lost([], {}) == ((),)
    assert lost([float("nan")], [float("nan")]) == ()


@pytest.mark.parametrize(
    ("edit", "shares"),
    [
        (("int(digits, 16)", "int(digits, base=16)"), (0.2, 0.7)),
        (("    return str(value)", "    return f'{value}'"), (0.95, 2)),
    ],
)
def test_most_inputs_are_only_read_unless_the_change_needs_the_writer(writing, tmp_path, edit, shares):
    log = tmp_path / "calls"
    counting = f"""
def counted(function, sign):
    def call(data):
        result = function(data)
        with open({str(log)!r}, "a") as file:
            file.write(sign)
        return result

    return call


counted_read, counted_rewrite = counted(read, "r"), counted(rewrite, "w")
"""
    writing.write("fuzz/harness.py", HARNESS + counting)
    writing.write("compas.yml", writing.read("compas.yml").replace("harness.py:", "harness.py:counted_"))
    writing.commit()
    writing.edit(*edit)
    assert not writing.run(status=0, inputs=1200)["findings"]
    calls = log.read_text()
    # What is written is read too, except in the search for slowdowns.
    share = calls.count("w") / (calls.count("r") - calls.count("w"))
    assert shares[0] <= share <= shares[1]
