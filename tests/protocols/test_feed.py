"""With `feed`, an input in pieces must give what it gives whole."""

import pytest

from compas_ci.execution.cuts import cuttings
from compas_ci.execution.worker.feeding import pieces
from compas_ci.findings.cut_parts import cut_parts
from compas_ci.findings.pieces import fewest_cuts
from tests.protocols.test_protocol_runs import passes_its_test
from tests.spec.helpers import generator_of, inputs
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


@pytest.mark.parametrize("needed", [(1,), (300,), (511,), (7, 400)])
def test_only_the_cuts_that_matter_are_kept(needed):
    assert fewest_cuts(tuple(range(1, 512)), set(needed).issubset) == needed


def test_a_cut_is_placed_in_the_derivation():
    source = generator_of('<start> ::= "ab" (<note> | "x")\n<note> ::= "<!--" "c" "-->"')
    (made,) = inputs(source, "start=note", count=1)
    parts = cut_parts(source.model, made.tree, made.data, (1, 6, 9))
    assert parts == {1: ((0, 2), "start", ""), 6: ((2, 10), "note", "start=note"), 9: ((7, 10), "note", "start=note")}
    assert not cut_parts(source.model, made.tree, made.data[1:], (1,))


def test_a_result_that_depends_on_a_cut_is_found_and_named(feeding):
    feeding.edit(APPEND, DROPS_SIGN)
    finding = feeding.run(status=1, inputs=16)["findings"][0]
    data = feeding.read(f"compas-out/{finding['input']}")
    assert (finding["kind"], finding["cuts"]) == ("changed", [data.index("-") + 1])
    assert "number.minus=present" in finding["features"]
    assert " of <number>: " in finding["preview"]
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
    (finding,) = feeding.run(status=1, inputs=10)["findings"]
    assert finding["kind"] == "crash"
    assert "cut inside b'ye" in finding["preview"]
    assert not passes_its_test(feeding, finding)


def test_a_new_misfit_beside_an_old_one_is_named_though_it_needs_no_value(feeding):
    feeding.edit(APPEND, DROPS_SIGN)
    feeding.commit()
    feeding.edit("+ piece\n", "+ piece * (self.text not in ('pl', 'lo'))\n")
    (finding,) = feeding.run(status=1, inputs=16)["findings"]
    mode = feeding.read(f"compas-out/{finding['input']}").split()[0]
    assert (finding["cuts"], finding["features"]) == ([2], [f"mode={mode}"])
    assert f"cut inside b'{mode}' of <{mode}>" in finding["preview"]
    assert f"**Other result in pieces**, with `mode={mode}`" in feeding.comment


def test_a_feed_that_never_gives_the_whole_is_an_error(feeding):
    feeding.edit("return feed([data])", "return {'pairs': feed([data])}", "fuzz/harness.py")
    feeding.commit()
    feeding.edit(APPEND, DROPS_SIGN)
    feeding.run(status=2, inputs=16)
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
