"""With `feed`, an input in pieces must give what it gives whole."""

import pytest

from compas_ci.execution.cuts import cuttings
from compas_ci.execution.worker.feeding import pieces
from tests.protocols.test_protocol_runs import passes_its_test
from tests.support import FILE

READER = """
class Reader:
    def __init__(self):
        self.text = ""

    def feed(self, piece):
        self.text += piece
"""
HARNESS = """\
from kv import parser


def feed(pieces):
    reader = parser.Reader()
    for piece in pieces:
        reader.feed(piece.decode("latin-1"))
    return parser.loads(reader.text)


def read(data):
    return feed([data])
"""
APPEND = "        self.text += piece\n"
DROPS_SIGN = "        self.text = self.text.removesuffix('-') + piece\n"
CUT_FLAG_CRASHES = "        assert not self.text.endswith('=ye')\n" + APPEND


@pytest.fixture
def feeding(repo):
    repo.write(FILE, repo.read(FILE) + "\n" + READER)
    repo.write("fuzz/harness.py", HARNESS)
    repo.configure("    feed: fuzz/harness.py:feed\n")
    return repo


def test_the_ways_to_cut():
    data = b"<!-- some words -->" * 8
    ways = [pieces(data, cuts) for cuts in cuttings(data)]
    assert all(b"".join(way) == data and all(way) for way in ways)
    assert [way[:2] for way in ways[2:]] == [[data[:19]] * 2, [b"<!--", b" "], [b"<!", b"-- so"], [b"<", b"!"]]
    assert [len(way) for way in ways[:2]] == [2, 2]
    assert not list(cuttings(b"x"))
    assert max(map(len, cuttings(bytes(100_000)))) == 512


def test_a_binary_input_is_cut_between_its_records():
    chunks = [b"\0\0\0\2" + name + b"ab" + bytes(4) for name in (b"IHDR", b"IDAT", b"IEND")]
    data = b"\x89PNG\r\n\x1a\n" + b"".join(chunks)
    assert any(pieces(data, cuts)[1:] == chunks for cuts in cuttings(data))


def test_a_result_that_depends_on_a_cut_is_found_and_named(feeding):
    feeding.edit(APPEND, DROPS_SIGN)
    finding = feeding.run(status=1, inputs=40)["findings"][0]
    data = feeding.read(f"compas-out/{finding['input']}")
    assert (finding["kind"], finding["cuts"]) == ("changed", [data.index("-") + 1])
    assert "number.minus=present" in finding["features"]
    assert "Other result in pieces" in feeding.comment
    assert feeding.compas("replay", finding["id"]).status == 1
    assert not passes_its_test(feeding, finding)
    feeding.git("checkout", FILE)
    assert feeding.compas("replay", finding["id"]).status == 0
    assert passes_its_test(feeding, finding)


def test_a_crash_inside_a_token_without_a_spec(feeding):
    feeding.write("sample.kv", "plain\nkey=yes\n")
    feeding.edit("spec: fuzz/kv.fan", "seeds: [sample.kv]", "compas.yml")
    feeding.git("rm", "-r", "--quiet", "maps")
    feeding.commit()
    feeding.edit(APPEND, CUT_FLAG_CRASHES)
    (finding,) = feeding.run(status=1, inputs=30)["findings"]
    assert finding["kind"] == "crash"
    assert "cut inside b'ye" in finding["preview"]
    assert not passes_its_test(feeding, finding)


def test_what_depends_on_a_cut_on_the_base_too_is_no_finding(feeding):
    feeding.edit(APPEND, DROPS_SIGN)
    feeding.commit()
    feeding.edit("removesuffix('-') + piece", "removesuffix('-') + str(piece)")
    assert not feeding.run(status=0, inputs=40)["findings"]


def test_a_feed_that_never_gives_the_whole_is_an_error(feeding):
    feeding.edit("return feed([data])", "return {'pairs': feed([data])}", "fuzz/harness.py")
    feeding.commit()
    feeding.edit(APPEND, DROPS_SIGN)
    feeding.run(status=2)
    assert "`feed` returned what the harness does for none" in feeding.output


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("    feed: harness.py\n", "`feed` must be `file.py:function`"),
        ("    rewrite: harness.py:rewrite\n    party: Client\n", "does not go with `party`"),
        ("    party: [Client]\n", "`party` must be a single value"),
    ],
)
def test_wrong_settings(repo, lines, said):
    repo.configure(lines)
    done = repo.compas("features", "kv")
    assert done.status == 2
    assert "compas.yml:" in done.output
    assert said in done.output
