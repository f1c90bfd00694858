"""The map, the corpus and the other commands, with no spec."""

import json
import subprocess
import sys

import pytest

from compas_ci.mapping.keeping import choose
from compas_ci.samples.corpus import CORPUS_LIMIT, Kept, corpus_text, read_corpus
from tests.support import FILE


def build(repo, jobs=1):
    done = repo.compas("map", "build", "--inputs", 900, "-j", jobs)
    assert done.status == 0, done.output
    return done.output


def corpus(repo):
    return read_corpus(repo.root / "maps/kv.corpus")


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("level = int", ("word=$", "test=test_colours")),
        ("items = []", ("word=[", "word=]", "test=test_lists")),
        ("key = key.upper()", ("word=loud",)),
        ("pairs = []", ("every input",)),
    ],
)
def test_why_names_the_construct(sampled, line, names):
    output = sampled.compas("why", f"{FILE}:{sampled.line(line)}").output
    assert any(f"Reached by {name}" in output for name in names), output


def test_the_corpus_reaches_what_no_test_does(sampled):
    assert "no input" not in sampled.compas("why", f"{FILE}:{sampled.line('unclosed text')}").output
    assert any(kept.data.count(b"'") == 1 for kept in corpus(sampled))
    assert all(label.startswith("test=test_") for kept in corpus(sampled) for label in kept.labels)


def test_a_refresh_changes_nothing_that_still_holds(sampled):
    assert "No change to" in build(sampled, jobs=2)
    assert not sampled.git("status", "--short", "maps")
    before = corpus(sampled)
    sampled.write("tests/test_more.py", 'def test_more():\n    check("loud\\nx=[5;]\\n")\n')
    build(sampled)
    assert set(before) <= set(corpus(sampled))


def test_an_input_that_fails_leaves_the_corpus(sampled):
    sampled.edit('raise KvError("unclosed text")', "raise OSError")
    assert "crashed or hung" in build(sampled)
    sys_path = {"PYTHONPATH": "src:fuzz"}
    for kept in corpus(sampled):
        code = f"import harness; harness.read({kept.data!r})"
        done = subprocess.run([sys.executable, "-Bc", code], cwd=sampled.root, env=sys_path, capture_output=True)
        assert b"OSError" not in done.stderr


def test_the_corpus_is_bounded_and_has_nothing_redundant():
    gains = {Kept((), b"%d" % point * 1000): {point} for point in range(1000)}
    assert 0.99 * CORPUS_LIMIT < len(corpus_text(choose(gains, set()))) <= CORPUS_LIMIT
    small, large, other = Kept((), b"a"), Kept((), b"abc"), Kept((), b"b")
    assert choose({small: {1}, large: {1, 2}}, set()) == [large]
    assert choose({small: {1}, other: {1}}, {other}) == [other]


def test_a_stored_corpus_opens_and_a_damaged_one_is_named(sampled, request):
    sample = request.config.rootpath / "tests/samples/corpus-1.corpus"
    assert [kept.data for kept in read_corpus(sample)] == [b"\x89PNG\0", "plain\né='\n".encode()]
    assert corpus_text(read_corpus(sample)) == sample.read_text()
    sampled.write("maps/kv.corpus", "<<<<<<< ours\n")
    sampled.run(status=2, base=None)
    assert "kv.corpus:1" in sampled.output and "compas map build" in sampled.output
    build(sampled)
    assert corpus(sampled)


def test_features_and_generate(sampled):
    features = json.loads(sampled.compas("features", "kv", "--json").output)["features"]
    values = {feature["name"]: feature["values"] for feature in features}
    assert {"$", "[", "loud", "yes"} <= set(values["word"]) and "test_lists" in values["test"]
    assert "test_lists" in sampled.compas("features", "kv").output
    assert sampled.compas("generate", "kv", "word=[", "word!=loud", "-n", 25, "-d", "made").status == 0
    listed = [json.loads(line) for line in sampled.read("made/labels.jsonl").splitlines()]
    inputs = {(sampled.root / "made" / one["file"]).read_bytes() for one in listed}
    assert len(inputs) == 25 and all(data.startswith(b"plain") and b"[" in data for data in inputs)
    assert all("word=[" in one["labels"] for one in listed)


def test_a_slice_runs_alone_and_a_file_is_reduced(sampled):
    result = sampled.run("--slice", "test=test_lists", status=0, base=None)
    assert [run["slice"] for run in result["ran"]] == [["test=test_lists"]]
    sampled.edit("    return body, rest", "    return body[0], rest")
    sampled.write("big.kv", "plain\n" + "a=[1;2;]\n" * 300 + "b=''\n" + "c=3\n" * 300)
    assert "word='" in sampled.compas("reduce", "big.kv").output
    assert sampled.read("big.kv.reduced") == "plain\n=''"


def test_the_report_shows_the_labels(sampled):
    assert sampled.compas("report", "-o", "page.html").status == 0
    assert "word=loud" in sampled.read("page.html")


def test_what_needs_a_spec_says_so(sampled):
    for command in (["slice", "kv", "-o", "x.fan"], ["run", "--t-wise", 2], ["features", "kv", "--uvl", "x"]):
        done = sampled.compas(*command)
        assert (done.status, "needs a `spec`" in done.output) == (2, True)


def test_the_decorator_feeds_accepted_inputs_and_reduces(sampled):
    test = """
import kv
from compas_ci import for_inputs

@for_inputs("kv", "word=[", count=30)
def test_valid(sample):
    kv.loads(sample.data.decode("latin-1"))

@for_inputs("kv", count=60)
def test_no_colour(sample):
    assert b"$" not in sample.data
"""
    sampled.write("checks/test_it.py", test)
    command = [sys.executable, "-m", "pytest", "-q", "-o", "pythonpath=src", "--rootdir=.", "checks"]
    output = subprocess.run(command, cwd=sampled.root, capture_output=True, text=True).stdout
    assert "1 failed, 1 passed" in output and "Input: b'$'" in output and "Features: word=$" in output


def test_select_names_the_construct_from_a_base_or_a_patch(sampled):
    sampled.edit("int(digits, 16)", "int(digits, 17)")
    plan = sampled.plan()
    assert (plan["mode"], plan["features"]) == ("slices", ["word=$"])
    assert sampled.plan("--diff", "-", stdin=sampled.git("diff")) == plan


def test_a_finding_is_replayed_and_reported_until_the_fix(sampled):
    sampled.edit("int(digits, 16)", "int(digits, 10)")
    finding = sampled.run(status=1, inputs=100)["findings"][0]
    assert sampled.compas("report", "compas-out", "-o", "page.html").status == 0
    assert finding["id"] in sampled.read("page.html")
    assert sampled.compas("replay", finding["id"]).status == 1
    sampled.edit("int(digits, 10)", "int(digits, base=16)")
    assert sampled.compas("replay", finding["id"]).status == 0
    done = sampled.compas("replay", finding["id"], "--relatives", "--base", "HEAD")
    assert done.status == 0 and "word=$" in done.output


def test_merged_map_shards_give_the_same_map_and_corpus(sampled):
    sampled.git("rm", "-rq", "maps")
    for part in (1, 2):
        sampled.compas("map", "build", "--inputs", 900, "-j", 1, "--shard", f"{part}/2", "--out", "parts")
    assert sampled.compas("merge", "parts").status == 0
    sampled.git("add", "maps")
    assert not sampled.git("status", "--short", "maps")
