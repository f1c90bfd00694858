import json

import pytest

from tests.support import FILE

LEVEL = "    level = int(digits, 16)\n"


def test_building_again_gives_the_same_bytes_with_any_number_of_workers(repo):
    before = repo.read("maps/kv.json")
    (repo.root / "maps/kv.json").unlink()
    assert repo.compas("map", "build", "--inputs", 700, "-j", 1).status == 0
    assert repo.read("maps/kv.json") == before


def test_why(repo):
    def why(text):
        return repo.compas("why", f"{FILE}:{repo.line(text)}").output

    assert "Exclusive to value=flag." in why("return FLAGS[word]")
    assert "Reached by every input." in why("pairs = []")
    assert "only mutated inputs" in why("unclosed text")
    assert "no input" in why('f"{key}={value}"')
    assert "value=number" in why("NUMBER = ")
    assert "no statement" in why("Lines of")
    assert repo.compas("why", f"{FILE}:9999").status == repo.compas("why", "nowhere.py:1").status == 2


def test_show_ranks_values_by_their_own_code(repo):
    rows = [line.split() for line in repo.compas("map", "show").output.splitlines()[3:]]
    assert rows[0][0] == "value=list"
    assert rows[0][-1] == f"{FILE}::parse_list"


def test_a_map_holds_no_recipe_of_a_crash(repo):
    repo.edit('raise KvError("bad colour")', "digits = 1 // 0")
    done = repo.compas("map", "build", "--inputs", 400)
    assert "crashed or hung" in done.output
    assert "no input" in repo.compas("why", f"{FILE}:{repo.line('1 // 0')}").output


def test_merged_map_shards_equal_the_single_build(repo):
    before = repo.read("maps/kv.json")
    (repo.root / "maps/kv.json").unlink()
    for part in (1, 2):
        assert (
            repo.compas("map", "build", "--inputs", 700, "--shard", f"{part}/2", "--out", f"../part{part}").status == 0
        )
    assert "Shard 2/2 of the map of kv is missing" in repo.compas("merge", "../part1").output
    assert repo.compas("merge", "../part1", "../part2").status == 0
    assert repo.read("maps/kv.json") == before


def test_merged_run_shards_equal_the_single_run(repo):
    repo.edit(LEVEL, "    level = 1 // int(digits, 16) or int(digits, 16) or 1\n")
    repo.edit("    return body, rest", "    return body + body[-1][:0], rest")
    arguments = ("run", "--base", "HEAD", "--inputs", 1200, "-j", 1)
    assert repo.compas(*arguments, "--out", "../whole").status == 1
    for part in (1, 2, 3):
        repo.compas(*arguments, "--shard", f"{part}/3", "--out", f"../parts/{part}")
    missing = repo.compas("merge", "../parts/1", "../parts/3", "--out", "../merged")
    assert (missing.status, missing.output) == (2, "Shard 2/3 of the run is missing, so there is no verdict.")
    assert repo.compas("merge", "../parts", "--out", "../merged").status == 1
    whole, merged = (json.loads(repo.read(f"../{name}/result.json")) for name in ("whole", "merged"))
    assert merged == whole
    for finding in whole["subjects"][0]["findings"]:
        assert repo.read(f"../merged/{finding['input']}") == repo.read(f"../whole/{finding['input']}")


def test_the_matrix_is_never_empty(repo):
    assert json.loads(repo.compas("matrix", "--base", "HEAD", "--shards", 3).output)["shards"] == ["1/1"]
    repo.edit(LEVEL, "    level = 0\n")
    assert json.loads(repo.compas("matrix", "--base", "HEAD", "--shards", 2).output)["shards"] == ["1/2", "2/2"]
    assert json.loads(repo.compas("matrix", "--base", "HEAD").output)["shards"] == ["1/1"]


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1", "a/b", "1/999"])
def test_a_bad_shard_is_refused(repo, shard):
    assert "is not a shard" in repo.compas("run", "--base", "HEAD", "--shard", shard).output


@pytest.mark.parametrize(("inputs", "edit"), [(80, "16"), (70, "0x10")])
def test_shards_with_other_options_or_edits_do_not_merge(repo, tmp_path_factory, inputs, edit):
    parts = tmp_path_factory.mktemp("parts")
    repo.edit(LEVEL, "    level = int(digits, base=16)\n")
    repo.compas("run", "--base", "HEAD", "--inputs", 70, "--shard", "1/2", "--out", parts / "1")
    repo.edit("base=16", f"base={edit}")
    repo.compas("run", "--base", "HEAD", "--inputs", inputs, "--shard", "2/2", "--out", parts / "2")
    done = repo.compas("merge", parts / "1", parts / "2")
    assert (done.status, "not of one run" in done.output) == (2, True)


def test_a_map_does_not_fit_a_file_that_no_longer_parses(repo):
    repo.edit(LEVEL, "def (\n")
    done = repo.compas("map", "check")
    assert (done.status, f"{FILE} does not parse" in done.output) == (2, True)


WRITING = """

def rewrite(data):
    pairs = read(data)
    assert not any(value == 777 for _, value in pairs)
    kv.parser.dumps(pairs)
    kv.parser.parse_colour("$00")
    return data
"""


def test_a_writer_is_mapped_without_hiding_what_reading_needs_or_publishing_its_crash(repo):
    repo.write("fuzz/harness.py", repo.read("fuzz/harness.py") + WRITING)
    repo.edit("    return int(found[0]),", "    if found[0] == '777':\n        text += ''\n    return int(found[0]),")
    repo.edit('r"[0-9]{1,3}"', 'r"[5-9]{3}"', "fuzz/kv.fan")
    repo.configure("    rewrite: fuzz/harness.py:rewrite\n")
    assert "crashed or hung" in repo.compas("map", "build", "--inputs", 700, "-j", 1).output
    functions = json.loads(repo.read("maps/kv.json"))["files"][FILE]
    assert functions["dumps"][0]["by"] == "common"
    assert functions["parse_colour"][0]["needs"] == ["value=colour"]
    (rare,) = (line for line in functions["parse_number"] if line["by"] != "mutated" and line.get("rate", 0) < 25)
    assert "seeds" not in rare
