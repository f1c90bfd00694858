"""Quick edits, and the sieve that they pass."""

import os
import shutil
from math import inf
from random import Random

import pytest

from compas_ci.config import load_config
from compas_ci.execution.building import built_head
from compas_ci.execution.client import Case
from compas_ci.execution.native.sieve import Sieve
from compas_ci.execution.sides import Sides
from compas_ci.planning.subjects import plan_change
from compas_ci.samples.material import Draw, Material
from compas_ci.samples.quick_edits import quickly_edited
from compas_ci.search.extent import changed_functions
from compas_ci.search.schedule import Schedule
from tests import native_parser
from tests.native_parser import C
from tests.support import Repo

IN_NUMBER, IN_COLOUR = 6, 21
"""Lines of the parser."""


@pytest.fixture
def repo(tmp_path, monkeypatch):
    if not shutil.which("gcc"):
        pytest.skip("needs gcc")
    monkeypatch.setenv("CC", "gcc")
    repo = Repo.create(tmp_path / "repo")
    for name, text in native_parser.FILES.items():
        repo.write(name, text)
    repo.commit()
    return repo


def built(repo):
    config = load_config(repo.root)
    return built_head(config, config.subjects["value"])


def test_only_news_differences_and_failures_pass_the_sieve(repo):
    base = built(repo)
    repo.edit("data[0] & 127", "data[0] & 63", C)
    repo.edit(*native_parser.OVERFLOW)
    inputs = [b"$00", b"$11", b"$a1", b"$b1", b"#1", b"#2", b"'a", b"'a", b"?", b"??"]
    head = built(repo)
    with Sides(head, base).runner({C: 0}, [Case(b"#1", {})]) as runner:
        sieve = Sieve(runner)
        assert sieve.sift(inputs, inf)[:2] == (10, [0, 2, 3, 4, 6, 7, 8])
        assert sieve.sift([b"#3", b"!y"], inf)[:2] == (2, [1])

        def second_of(data, changed):
            sieve = Sieve(runner, frozenset((os.path.realpath(head.files[C]), line) for line in changed))
            costs = sieve.costs([b"$00", b"#1", b"#1234"], inf)
            assert costs[b"#1234"] > costs[b"#1"]
            return sieve.sift([b"#2", data], inf).telling

        assert second_of(b"$a1", [IN_COLOUR]) == [1]
        assert second_of(b"$a1", [IN_NUMBER]) == []  # The base never saw it.
        assert second_of(b"$11", [IN_COLOUR]) == []


def test_a_large_allocation_is_news_only_if_one_side_alone_makes_it(repo):
    repo.edit("    int total = 0;", "    free(malloc((data[0] == '9') << 26));\n    int total = 0;", C)
    base = built(repo)
    repo.edit("(data[0] == '9')", "(data[0] >= '8')", C)
    with Sides(built(repo), base).runner({C: 0}, [Case(b"#1", {})]) as runner:
        sieve = Sieve(runner)
        sieve.costs([b"#1"], inf)
        assert sieve.sift([b"#9", b"#2", b"#8", b"#3"], inf)[:2] == (4, [2])


def test_only_a_change_within_functions_spares_the_base(repo):
    def extent(*edits):
        repo.git("checkout", ".")
        for old, new, file in [("data[0] & 127", "data[0] & 63", C), *edits]:
            repo.edit(old, new, file)
        (planned,) = plan_change(load_config(repo.root), "HEAD").subjects
        return sorted(line for _, line in changed_functions(planned.selection, head))

    head = built(repo)
    assert extent() == [IN_COLOUR - 1, IN_COLOUR]
    assert extent(("#include <string.h>", "#include <string.h>\n#define abs(x) (x)", C)) == []
    assert extent(("static int number", "static char number", C)) == []
    assert extent(('"%d"', '"%x"', "fuzz/read.c")) == []


def test_a_set_number_of_inputs_holds_with_quick_edits_on_any_number_of_lanes(repo):
    repo.edit("data[0] & 127", "data[0] == 0x7f ? 0 : data[0] & 127", C)
    one, two = (repo.run(status=0, inputs=5000, jobs=jobs) for jobs in (1, 2))
    assert one["inputs"] == 5000 and [finding["kind"] for finding in one["findings"]] == ["changed"]
    assert (one["ran"], one["findings"]) == (two["ran"], two["findings"])


def test_quick_edits_come_on_top_unless_the_number_of_inputs_is_set():
    assert Schedule().split(500, 4000) == (500, 0)
    assert Schedule(has_quick_edits=True).split(500, 0) == (500, 12_000)
    assert Schedule(has_quick_edits=True, inputs=9000).split(500, 0) == (500, 0)
    assert Schedule(has_quick_edits=True, inputs=9000).split(500, 4000) == (20, 480)


def test_quick_edits_vary_any_input():
    draw = Draw(Material(words=[b"WORD"]), Random(0))
    edits = {quickly_edited(bytes(range(40)), draw) for _ in range(300)}
    assert len(edits) > 270 and any(b"WORD" in edit for edit in edits)
    assert any(quickly_edited(b"", draw) for _ in range(3))
