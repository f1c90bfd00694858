"""The shortcuts that large grammars need give what the slow ways give."""

from random import Random

from compas_ci.features.logic import Logic
from compas_ci.features.tree import feature_tree
from compas_ci.model.graphs import unions
from compas_ci.model.slices import Slice


def test_unions_over_graphs_with_cycles():
    rng = Random(0)
    for _ in range(200):
        edges = {node: rng.sample(range(9), rng.randrange(3)) for node in range(9)}
        found = unions(edges, edges.get, lambda node: 1 << node)
        for node in edges:
            reached = [node]
            for one in reached:
                reached += set(edges[one]).difference(reached)
            assert found[node] == sum(1 << one for one in reached)


def test_the_tree_without_a_solver(folder):
    text = 'all = head *item\nhead = "on" / "off" [item]\n'
    text += 'item = "nil" / "(" head ")" / "pair" side\nside = "up" / "down"\n'
    model = folder.load("a.abnf", text).model
    logic = Logic(model)
    assert logic.fixed == logic.propagate(Slice())
    tree = feature_tree(logic)
    for parent, branches in tree.below.items():
        for branch in branches:
            without = Slice((parent,) if parent else (), tuple(branch.feature.values))
            assert branch.mandatory != logic.allows(without)
    assert {branch.mandatory for branch in tree.branches()} == {True, False}


def test_a_deep_recursive_grammar_gives_a_small_input_for_each_value(folder):
    rules = [f'r{n} = "a{n}" r{n + 1} r{n // 2} / "b{n}"' for n in range(40)]
    spec = folder.load("a.abnf#r0", "\n".join([*rules, 'r40 = "end"']))
    for value in spec.model.values:
        (text,) = spec.texts(value, count=1)
        assert value.partition("=")[2] in text.lower()
        assert len(text) < 600
