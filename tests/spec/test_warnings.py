"""What is doubtful in a spec reaches the user, once."""

import pytest

from compas_ci import api

SETTING = "setting all_with_type(TerminalNode) havoc_probability = 0.5\n"
IGNORED = "`setting` statements are ignored"


@pytest.mark.parametrize(
    "command",
    [
        ("features", "kv"),
        ("generate", "kv", "-n", "2", "-d", "corpus"),
        ("slice", "kv", "-o", "all.fan"),
        ("map", "build", "--inputs", "200", "-j", "1", "--verbose"),
    ],
)
def test_a_command_prints_a_warning_once_also_from_the_cache(repo, command):
    repo.write("fuzz/kv.fan", SETTING + repo.read("fuzz/kv.fan"))
    assert repo.compas("features", "kv").output.count(f"warning: fuzz/kv.fan:1: {IGNORED}") == 1
    done = repo.compas(*command)
    assert (done.status, done.output.count(IGNORED)) == (0, 1)


def test_a_warning_is_a_note_of_a_run(repo):
    repo.write("fuzz/kv.fan", SETTING + repo.read("fuzz/kv.fan"))
    done = repo.compas("run", "--base", "HEAD", "--inputs", "20", "-j", "1")
    assert (done.status, done.output.count(IGNORED)) == (0, 1)
    assert IGNORED in repo.read("compas-out/result.json")
    assert "statements are ignored" in repo.comment


def test_the_api_logs_the_warning_of_an_included_file(tmp_path, caplog):
    (tmp_path / "inner.fan").write_text(f'<start> ::= "a"\n{SETTING}')
    (tmp_path / "outer.fan").write_text('include("inner.fan")\n')
    api.list_features(tmp_path / "outer.fan")
    assert f"inner.fan:2: {IGNORED}" in caplog.text


def test_single_characters_that_count_as_data_are_named(repo):
    rules = (
        '<start> ::= <level> <mark> <digit>\n<level> ::= "1" | "2" | "3"\n<mark> ::= <plus> | <digit>\n<plus> ::= "+"'
    )
    repo.write("levels.fan", rules)
    assert "count as data (see `features: keep`):\n  level, mark\n" in repo.compas("features", "levels.fan").output
    assert "`level`: that choice counts as data" in repo.compas("generate", "levels.fan", "level=1", "-d", "in").output
