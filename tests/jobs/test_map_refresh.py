"""A refresh traces again only what changed, and says what a whole build would."""

import logging
import shutil

import pytest

from compas_ci.featuremap.store import read_map
from tests.support import Repo

INPUTS = 300


@pytest.fixture(scope="module")
def _built(_template, tmp_path_factory):
    home = tmp_path_factory.mktemp("refresh")
    repo = Repo(shutil.copytree(_template.root, home / "repo"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COMPAS_CACHE", str(home / "cache"))
        repo.compas("map", "build", "--inputs", INPUTS, "-j", 1)
    return home


@pytest.fixture
def repo(_built, tmp_path, monkeypatch):
    shutil.copytree(_built, tmp_path / "home")
    monkeypatch.setenv("COMPAS_CACHE", str(tmp_path / "home/cache"))
    return Repo(tmp_path / "home/repo")


@pytest.fixture
def refresh(repo, monkeypatch):
    def build():
        said = []
        log = logging.getLogger("compas_ci.mapping.refreshing")
        monkeypatch.setattr(log, "info", lambda text, *parts: said.append(text % parts))
        done = repo.compas("map", "build", "--inputs", INPUTS, "-j", 1)
        assert done.status == 0, done.output
        return " ".join(said)

    return build


def routes(repo, function):
    return [entry.route for entry in read_map(repo.root / "maps/kv.json").files["src/kv/parser.py"][function]]


def test_a_comment_needs_no_trace_and_changes_no_line(repo, refresh):
    before = repo.read("maps/kv.json")
    repo.edit("import re\n", "import re\n\n# Moves everything down.\n")
    assert refresh().startswith("refresh: 0 of")
    assert repo.read("maps/kv.json") == before


def test_a_new_statement_gets_its_route_from_the_inputs_that_come_by(repo, refresh):
    before = repo.read("maps/kv.json").splitlines()
    repo.edit("    level = int(digits, 16)\n", "    level = int(digits, 16)\n    level = halved(level)\n")
    repo.edit("def parse_list(", "def halved(level):\n    return level // 2\n\n\ndef parse_list(")
    _, stale, _, total, *rest = refresh().split()
    assert (int(stale) < int(total) / 2, " ".join(rest)) == (True, "inputs came to a change")
    assert routes(repo, "halved")[0].needs == ("value=colour",)
    assert len(set(before) - set(repo.read("maps/kv.json").splitlines())) == 1


def test_a_changed_condition_leads_inputs_through_unchanged_code(repo, refresh):
    repo.edit('if not re.fullmatch("[0-9a-f]{2}", digits):', 'if dumps([]) or not re.fullmatch("[0-9a-f]{2}", digits):')
    assert "all again" not in refresh()
    assert routes(repo, "dumps")[0].needs == ("value=colour",)


def test_a_change_that_all_inputs_pass_is_traced_for_some_if_it_leads_none_elsewhere(repo, refresh, monkeypatch):
    monkeypatch.setattr("compas_ci.mapping.spot_checks._LEAST", 20)
    before = routes(repo, "parse_value")
    repo.edit("""    if text.startswith("$"):""", """    if text[:1] == "$":""")
    assert "run as they did" in refresh()
    assert routes(repo, "parse_value") == before


def test_a_new_branch_that_all_inputs_come_to_is_traced_for_all(repo, refresh, monkeypatch):
    monkeypatch.setattr("compas_ci.mapping.spot_checks._LEAST", 20)
    repo.edit("    pairs = []\n", """    pairs = []\n    if " #" in body:\n        body += ""\n""")
    assert "run as they did" not in refresh()
    assert ("line.comment=present",) in [route.needs for route in routes(repo, "loads")]


def test_a_changed_constant_is_followed_to_its_users(repo, refresh):
    repo.edit('r"-?[0-9]+"', 'r"[0-9]+"')
    refresh()
    assert routes(repo, "parse_number")[2].by == "values"


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("return FLAGS[word]", "return not FLAGS[word]", "a cache"),
        ("@functools.lru_cache", "@functools.cache", "import"),
    ],
)
def test_a_change_without_bounds_takes_a_whole_build(repo, refresh, old, new, reason):
    repo.edit(old, new)
    assert reason in refresh().partition("all again")[2]
    assert routes(repo, "meaning")[0].needs == ("value=flag",)


def test_no_trace_is_kept_for_another_harness(repo, refresh):
    repo.edit("return kv.loads(", "return kv.parser.dumps([]), kv.loads(", "fuzz/harness.py")
    assert refresh() == ""
    assert routes(repo, "dumps")[0].by == "common"
