"""What a search spares itself: traces of inputs that go a known way, and edits of slow inputs."""

from compas_ci.generation.generator import Input
from compas_ci.inputs.pool import Focus, Pool
from compas_ci.model.derivation import NO_TREE
from compas_ci.model.slices import Recipe, Slice
from compas_ci.search import schedule


def test_inferred_points_lead_a_search_as_far_as_traces_do(repo, monkeypatch):
    repo.edit("    level = int(digits, 16)\n", "    level = int(digits, 16) if digits != 'c7' else 0\n")
    inferred = repo.run(status=0, inputs=700)
    monkeypatch.setattr(schedule, "TRACED_SEARCHES", 1)
    traced = repo.run(status=0, inputs=700)
    assert [one["id"] for one in inferred["findings"]] == [one["id"] for one in traced["findings"]] != []
    assert 0 < inferred["changed"][0]["hits"] < traced["changed"][0]["hits"] / 2


def test_a_slow_input_gives_way_to_a_larger_quick_one():
    pool = Pool(Focus())
    for data, drag in ((b"slow", 5), (b"quick one", 1), (b"s", 20)):
        pool.offer(Input(Recipe(0, Slice(), 0), NO_TREE, data, 0, drag), {1}, accepted=True)
    assert pool.smallest()[1].data == b"quick one"
