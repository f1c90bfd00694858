"""Each setting that could weaken a change's own run comes from the base, or is named in the comment."""

from dataclasses import dataclass, fields, replace
from pathlib import Path

import pytest

from compas_ci.changes.change import Change
from compas_ci.config import Config, Subject, load_config
from compas_ci.planning.guarding import guarded
from compas_ci.planning.subjects import plan_change
from compas_ci.report.markdown import comment
from tests.support import CONFIG

WEAK = "inputs: 1\nbudget: 0.5\nseed: 9\nfail-on: []\ndisclose: true\n"


def planned(repo, config="compas.yml"):
    planning = plan_change(load_config(repo.root / config), "HEAD")
    return planning.config, comment(planning.as_result())


def test_the_size_of_a_run_is_the_bases(repo):
    repo.configure("inputs: 60\n")
    repo.edit("inputs: 60\n", WEAK, "compas.yml")
    repo.edit("int(digits, 16)", "int(digits, 10)")
    assert repo.run(status=1, inputs=None)["inputs"] == 60
    assert "seed 0" in repo.comment
    assert all(f"`{key}`" in repo.comment for key in ("inputs", "budget", "seed", "fail-on", "disclose"))


def test_every_key_of_a_subject_is_named(repo):
    config = load_config(repo.root)
    old = config.subjects["kv"]
    keys = [field.name for field in fields(Subject) if field.name not in ("name", "place")]
    repo.write("compas.yml", "# Edited.\n" + CONFIG)
    with pytest.MonkeyPatch.context() as patch:
        other = replace(old, **dict.fromkeys(keys, ("other",)))
        patch.setattr("compas_ci.planning.subjects.base_config", lambda *_: replace(config, subjects={"kv": other}))
        text = planned(repo)[1]
    assert [key for key in keys if f"`{key}`" not in text] == []


def test_a_key_that_is_added_later_is_named():
    @dataclass(frozen=True)
    class Later(Config):
        skip_slow: bool = False

    old = Later(Path("compas.yml"), {})
    notes = guarded(replace(old, skip_slow=True, python="pypy"), old, Change([]))[1]
    assert notes == ["This change edits settings that its own run used: `python` (`pypy`), `skip-slow` (`True`)."]


def test_an_edited_harness_spec_or_sample_is_named(repo):
    repo.write("samples/a.kv", "plain\na=1\n")
    repo.write("samples/b.kv", "plain\nb=1\n")
    repo.configure("    seeds: [samples]\n")
    repo.git("rm", "samples/a.kv")
    repo.edit("return kv", "kv", "fuzz/harness.py")
    repo.edit(" | <colour>", "", "fuzz/kv.fan")
    said = planned(repo)[1].partition("what it is tested with")[2]
    assert all(name in said for name in ("samples/a.kv", "fuzz/harness.py", "fuzz/kv.fan"))


def test_a_renamed_subject_is_named_with_its_settings_and_its_map(repo):
    repo.write("compas.yml", CONFIG.replace("  kv:", "  pairs:") + "    timeout: 900\n")
    repo.git("mv", "maps/kv.json", "maps/pairs.json")
    text = planned(repo)[1]
    assert "did not run: kv" in text and "`timeout` (`900`)" in text and "the map, which the base lacks" in text


def test_a_new_config_is_named_with_its_settings(repo):
    repo.git("rm", "--cached", "compas.yml")
    repo.git("commit", "-m", "none")
    repo.write("compas.yml", CONFIG + "inputs: 1\naccept: [0123456789]\n")
    text = planned(repo)[1]
    assert "own settings apply: `inputs` (`1`)" in text and "0123456789" in text


def test_a_moved_config_keeps_the_bases_size(repo):
    repo.git("mv", "compas.yml", "other.yml")
    repo.write("other.yml", CONFIG + "inputs: 1\n")
    config, text = planned(repo, "other.yml")
    assert config.inputs is None and "`inputs`" in text


def test_a_config_behind_a_link_is_guarded(repo):
    repo.git("mv", "compas.yml", "fuzz/real.yml")
    (repo.root / "compas.yml").symlink_to("fuzz/real.yml")
    repo.commit()
    repo.write("fuzz/real.yml", CONFIG + WEAK)
    assert planned(repo)[0].inputs is None


def test_a_change_to_the_code_alone_gets_no_note(repo):
    repo.edit("int(digits, 16)", "int(digits, 10)")
    assert "This change" not in planned(repo)[1]
