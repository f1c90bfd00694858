"""A spec that is too large is refused before the work, and a large real one is not."""

import pytest

from compas_ci.errors import SpecError
from compas_ci.model.grammar import Grammar, Literal, Ref, Rule, Seq
from compas_ci.spec import convert, limits, reader
from compas_ci.spec.load import load
from tests.spec.helpers import grammar_of, texts


def levels(count, body, last='"z"'):
    rules = [f"<r{at}> ::= {body.replace('NEXT', f'<r{at + 1}>')}" for at in range(count)]
    return "\n".join(["<start> ::= <r0>", *rules, f"<r{count}> ::= {last}"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<start> ::= ("a" | "b"){1000000000}', "<start> would give an input more than the limit of 64 MB"),
        ('<start> ::= "a" | <rare>\n<rare> ::= ("ab"{9000}){9000}', "<rare> would give"),
        ('<start> ::= ("a" | "b"){6000000}', "more parts than the limit"),
        ('<start> ::= r"(a{100000}){100000}"', "64 MB"),
        ('<start> ::= r"(a*){1000000000}"', "64 MB"),
        (f'<start> ::= "a"{{{10**400}}}', "far beyond any limit"),
        (levels(40, "NEXT NEXT"), r"<r\d+> would give"),
        (levels(40, "NEXT NEXT", '""'), "more parts"),
        (levels(12, 'NEXT{9} | "x"'), r"<r\d+> would give"),
        ("<start> ::= [[ " + '"a" ' * 14 + "]]", "test.fan:1: a permutation has more items than the limit of 9"),
    ],
    ids=range(10),
)
def test_a_huge_input_is_refused_on_loading(text, message):
    with pytest.raises(SpecError, match=message):
        grammar_of(text)


def test_a_long_run_of_bytes_and_a_far_upper_bound_are_fine():
    assert len(texts('<start> ::= rb"[\\x00-\\xff]"{6000000} "ab"{0,1000000000}', count=1)[0]) >= 6_000_000


def test_too_many_rules_are_refused_unparsed(monkeypatch):
    monkeypatch.setattr(reader, "parse_tree", None)
    with pytest.raises(SpecError, match="more rules than the limit of 20,000, used or not"):
        grammar_of('<start> ::= "a"\n' + "".join(f'<r{at}> ::= "a"\n' for at in range(20_100)))


def test_each_rule_of_a_chain_is_looked_into_once(monkeypatch):
    looks = []
    symbols = convert._symbols
    monkeypatch.setattr(convert, "_symbols", lambda node: looks.append(node) or symbols(node))
    assert texts(levels(50, "NEXT"), count=1) == ["z"]
    assert len(looks) == 52


def test_a_chain_beyond_the_limit_is_refused():
    def chain(length):
        rules = {f"r{at}": Rule(f"r{at}", Seq((Ref(f"r{at + 1}", f"r{at + 1}"),))) for at in range(length - 1)}
        last = Rule(f"r{length - 1}", Literal("z"))
        return Grammar("chain.fan", Ref("r0", "r0"), {**rules, last.name: last})

    limits.check_limits(chain(limits.DEPTH_LIMIT))
    with pytest.raises(SpecError, match="<r5000> ends a chain of more rules than the limit of 5,000"):
        limits.check_limits(chain(limits.DEPTH_LIMIT + 1))


def test_includes_that_double_are_refused(tmp_path):
    for at in range(30):
        (tmp_path / f"{at}.fan").write_text(f'include("{at + 1}.fan")\n' * 2)
    (tmp_path / "30.fan").write_text('A = 1\n<start> ::= "a"\n')
    with pytest.raises(SpecError, match="more statements than the limit"):
        load("0.fan", tmp_path)
