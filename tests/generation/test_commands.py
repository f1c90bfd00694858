import json
from itertools import combinations

import pytest
from click.testing import CliRunner

from compas_ci.cli.main import compas
from compas_ci.errors import CompasError

SPEC = '<start> ::= <a> <b> <c>\n<a> ::= "on" | "off"\n<b> ::= "up" | "down"\n<c> ::= "in" | "out"\n'


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my spec.fan").write_text(SPEC + 'where str(<a>) == "on" or str(<b>) == "up"\n')
    return lambda command, *words: CliRunner().invoke(compas, [command, "my spec.fan", *words], catch_exceptions=False)


def labels(folder):
    return [json.loads(line)["labels"] for line in (folder / "labels.jsonl").read_text().splitlines()]


def test_features_as_json_and_uvl(run, tmp_path):
    listed = json.loads(run("features", "--json", "--uvl", "model.uvl").stdout)["features"]
    assert listed[0] == {"name": "a", "values": ["on", "off"]}
    assert '!"a=off" | !"b=down"' in (tmp_path / "model.uvl").read_text()


def test_a_suite_is_not_cut_short_and_names_its_empty_pairs(run, tmp_path):
    result = run("generate", "--t-wise", "2", "-n", "2", "-d", "out")
    assert len({pair for found in labels(tmp_path / "out") for pair in combinations(found, 2)}) == 11
    assert "-n 2 is too few" in result.stderr
    assert "cover 11 pairs" in result.stdout
    assert result.stdout.endswith("  a=off b=down\n")


def test_a_tiny_slice_fills_the_corpus_and_says_so(run, tmp_path):
    result = run("generate", "a=off", "-n", "5", "-d", "out")
    assert len(labels(tmp_path / "out")) == 5
    assert "gave only 2 different inputs (see <a>)" in result.stderr


def test_slice_writes_nothing_for_an_empty_slice_nor_over_the_spec(run, tmp_path):
    with pytest.raises(CompasError, match="rules out `a=off` and `b=down`"):
        run("slice", "a=off", "b=down", "-o", "out.fan")
    assert not (tmp_path / "out.fan").exists()
    with pytest.raises(CompasError, match="part of the spec itself"):
        run("slice", "a=off", "-o", "my spec.fan")
    run("slice", "c=in", "-o", "out.fan")
    assert '<c> ::= "in"\n' in (tmp_path / "out.fan").read_text()


def test_inputs_left_from_an_earlier_corpus_are_pointed_out(repo):
    assert "from before" not in repo.compas("generate", "kv", "-n", 5, "-d", "corpus").output
    assert "inputs from before, 3 in all" in repo.compas("generate", "kv", "-n", 2, "-d", "corpus").output
