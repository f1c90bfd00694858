"""A protocol spec gives sequences of one party's messages, with their order as features."""

import re
from itertools import combinations, pairwise, product

import pytest

from compas_ci.config import FeatureRules
from compas_ci.errors import EmptySlice, SpecError
from compas_ci.findings.sequences import SequenceReducer
from compas_ci.generation.twise import covering_slices
from compas_ci.model.messages import as_lines, from_lines
from compas_ci.model.slices import MUTATION, Recipe, Slice
from tests.protocols.store import SPEC, generator

ALLOWED = r"(put )*(open (put )*close (put )*)*quit"
LETTERS = '\n<a> ::= "a"\n<b> ::= "b"\n<c> ::= "c"\n'
CHALLENGE = '<challenge> ::= <nonce> "?"\n<answer> ::= <nonce> "!"\n<nonce> ::= r"[0-9]"\n'


@pytest.fixture(scope="module")
def store():
    return generator()


def verbs(made):
    return [message.split()[0].decode().lower() for message in from_lines(made.data)]


def order_of(names):
    return {
        *(f"sends={name}" for name in names),
        *(f"{first}.next={second}" for first, second in pairwise(names)),
        *(f"{first}.later={second}" for first, second in combinations(names, 2)),
    }


def drawn(source, *terms, count=40):
    return [source.make(Recipe(0, Slice.of(terms), index)) for index in range(count)]


def texts(spec, *terms, count=60):
    return {b"".join(from_lines(made.data)).decode() for made in drawn(generator(spec, "C"), *terms, count=count)}


def test_any_messages_come_back_from_their_lines():
    parts = [b"", b"\\", b"n", b"x41", b"\n", b"\r", b"\xef\xbb\xbf", bytes(range(256))]
    for messages in ([first + second, third] for first, second, third in product(parts, repeat=3)):
        assert from_lines(as_lines(messages)) == messages
    assert from_lines(as_lines([])) == []


def test_a_file_of_messages_as_people_save_it():
    assert from_lines(b"\xef\xbb\xbfA\\r\\n\r\nC:\\dir\\x41") == [b"A\r\n", b"C:\\dirA"]


def test_each_value_can_be_forced_and_the_labels_are_true(store):
    for value in store.model.values:
        for made in drawn(store, value, count=8):
            assert re.fullmatch(ALLOWED, " ".join(verbs(made)))
            assert value in store.model.labels(made.mask)
            assert set(store.model.labels(made.mask & store.order.mask)) == order_of(verbs(made))


def test_only_possible_orders_are_values(store):
    assert store.model.features["open.next"].sides == ("put", "close")
    assert "quit.later" not in store.model.features


def test_a_slice_has_the_shortest_way_and_others(store):
    ways = {" ".join(verbs(made)) for made in drawn(store, "close.later=put")}
    assert "open close put quit" in ways
    assert len(ways) > 10


def test_an_order_can_be_ruled_out(store):
    for made in drawn(store, "open.later=put", "open.next!=put", "put.next!=put"):
        order = order_of(verbs(made))
        assert "open.later=put" in order
        assert not {"open.next=put", "put.next=put"} & order


@pytest.mark.parametrize(
    "terms", [("open.next=put", "sends!=close"), ("sends=open", "open.next!=put", "open.next!=close")]
)
def test_an_impossible_order_is_refused(store, terms):
    with pytest.raises(EmptySlice, match="has no input"):
        drawn(store, *terms)


def test_orders_are_covered_pairwise(store):
    def pairs(sequences):
        return {pair for names in sequences for pair in combinations(sorted(order_of(names)), 2)}

    every = ([*names, "quit"] for size in range(8) for names in product(("open", "put", "close"), repeat=size))
    slices, _ = covering_slices(store, 2, Slice())
    covered = pairs(verbs(store.make(Recipe(0, chosen, 0))) for chosen in slices)
    assert covered == pairs(names for names in every if re.fullmatch(ALLOWED, " ".join(names)))


def test_a_recipe_gives_the_same_whatever_came_before(store):
    recipes = [Recipe(3, Slice((value,)), 1, (MUTATION,) * (at % 2)) for at, value in enumerate(store.model.values)]
    fresh = generator()
    assert [store.make(one).data for one in recipes] == [fresh.make(one).data for one in recipes[::-1]][::-1]


def test_mutation_drops_repeats_swaps_and_damages(store):
    seen = set()
    for parent in drawn(store, "open.next=put", count=60):
        before = from_lines(parent.data)
        after = from_lines(store.make(parent.recipe.then(MUTATION)).data)
        if not set(after) <= set(before):
            seen.add("other text")
        else:
            seen.add("swap" if sorted(after) == sorted(before) else "drop" if len(after) < len(before) else "repeat")
    assert seen == {"other text", "swap", "drop", "repeat"}


def test_options_and_overruled_features():
    rules = FeatureRules(ignore=("put.later",), rename={"sends": "has"})
    source = generator(rules=rules, options={"a": ["x", "y"], "b": ["x", "y"]})
    assert "put.later" not in source.model.features
    for made in drawn(source, "a=y", "b=y", "has=close", count=5):
        assert {"a=y", "b=y", "has=close"} <= set(source.model.labels(made.mask))
    mutant = source.make(Recipe(0, Slice(), 0, (MUTATION,)))
    assert source.model.labels(mutant.tree.mask & source.model.mask(["a=x", "a=y"]))


@pytest.mark.parametrize(
    ("rule", "wanted"),
    [
        ("[[ <C:a> <C:b> ]] <S:c>", {"ab", "ba"}),
        ("<C:a>{2,3} (<S:c> | <T:S:c>) <C:S:b>?", {"aa", "aaa", "aab", "aaab"}),
        ("(<S:a> <x> | <S:b> <x>)\n<x> ::= <C:c>", {"c"}),
    ],
)
def test_the_forms_of_rules_above_messages(rule, wanted):
    assert texts(f"<start> ::= {rule}{LETTERS}") == wanted


def test_rules_that_nest_or_recurse_to_the_left():
    assert {"abc", "aabcc"} <= texts(f"<start> ::= <C:a> <start> <C:c> | <C:b>{LETTERS}")
    assert all(
        re.fullmatch("ba{2,}", text) for text in texts(f"<start> ::= <start> <C:a> | <C:b>{LETTERS}", "a.next=a")
    )


def test_clauses_between_own_messages_hold_and_those_on_replies_wait():
    spec = """\
<start> ::= <C:size> <C:text> <S:echo>
<size> ::= r"[0-9]"
<text> ::= r"[a-z]{1,9}"
<echo> ::= r"[a-z]+"
where int(<size>) == len(str(<text>)) and str(<echo>) == str(<text>)
"""
    assert all(int(text[0]) == len(text) - 1 for text in texts(spec))


def test_a_message_that_stands_in_for_others_gets_its_length():
    spec = """\
<start> ::= (<C:whole> | <C:first> <C:last>) <C:end>
<whole> ::= "w" <body>
<first> ::= "f" <body>
<last> ::= "l" <body>
<end> ::= "."
<body> ::= <size> <text>
<size> ::= r"[0-9]"
<text> ::= r"[a-z]{1,3}"
where forall <one> in <body>: int(<one>.<size>) == len(str(<one>.<text>))
"""
    source = generator(spec, "C")
    (long,) = drawn(source, "sends=first", count=1)
    reduced = SequenceReducer(source, lambda data, _mask: b"." in data, valid=True).reduce(long.tree)
    assert from_lines(reduced.data) == [b"w1a", b"."]


def test_a_clause_sees_the_messages_in_order():
    clause = 'where [(m.sender, str(m.msg)) for m in <start>.protocol_msgs()[::-1]] == [("C", "b"), ("C", "a")]'
    assert texts(f"<start> ::= (<C:a> | <C:b>){{2}}{LETTERS}{clause}", count=3) == {"ab"}


def test_a_generator_may_write_several_fields_that_say_their_length():
    rules = '<name> ::= (<size> <char>{int(<size>)})+ := "2a13bcd"\n<size> ::= r"[0-9]"\n<char> ::= r"[a-z0-9]"'
    assert texts(f"<start> ::= <C:name>\n{rules}", count=1) == {"2a13bcd"}


def test_no_party_class_runs_nor_what_only_they_need():
    spec = """\
import no_such_package
class C(NetworkParty):
    raise SystemExit
connection = no_such_package.connect()
C().start()
def word():
    return "hi"
<start> ::= <C:a> <S:b>
<a> ::= r"[a-z]+" := word()
<b> ::= r"[a-z]+" := connection.read()
"""
    assert texts(spec) == {"hi"}


@pytest.mark.parametrize(
    ("spec", "party", "said"),
    [
        (SPEC, "", r"names the parties of a protocol \(Client, Server\).*`party`"),
        (SPEC, "client", "`client` sends no message. Did you mean `Client`"),
        ('<start> ::= "a"', "C", "no rule names a sender"),
        (
            f"<start> ::= <S:challenge> <C:answer>\n{CHALLENGE}where <answer>.<nonce> == <challenge>.<nonce>",
            "C",
            "<answer> depends on <challenge> of an earlier reply .* live exchange",
        ),
        ('<start> ::= <S:n> <C:a>\n<n> ::= r"[0-9]"\n<a> ::= "a"{int(<n>)}', "C", "<a> reads <n> of a reply"),
        (
            'key = ""\ndef keep(x):\n    global key\n    key = x\n    return True\n'
            '<start> ::= <S:n> <C:a>\n<n> ::= r"[0-9]"\n<a> ::= r".*" := key\nwhere keep(str(<n>))',
            "C",
            "<a> reads `key`, which only a reply or a party sets",
        ),
        ('class C(FandangoParty):\n    x = "a"\n<start> ::= <C:a>\n<a> ::= "a" := C.x', "C", "<a> uses `C`"),
        ('<start> ::= <C:S:a>\n<a> ::= "a" := S.instance().name', "C", "<a> uses `S`"),
        (f"<start> ::= <C:x>\n<x> ::= <C:a>{LETTERS}", "C", "<x> is a message, and has another"),
        (f"<start> ::= <C:a>{{5100}}{LETTERS}", "C", "more states than the limit"),
    ],
)
def test_what_cannot_be_played_is_refused_by_name(spec, party, said):
    with pytest.raises(SpecError, match=said):
        generator(spec, party)


def test_what_opens_every_sequence_is_in_no_needed_order():
    source = generator(f'<start> ::= <C:hello> (<C:a> | <C:b>)+\n<hello> ::= "hello"{LETTERS}', "C")
    (made,) = drawn(source, "a.later=b", count=1)

    def fails(data, _mask):
        return {b"a", b"b"} <= set(from_lines(data)) and data.index(b"a") < data.rindex(b"b")

    reducer = SequenceReducer(source, fails, valid=True)
    reducer.reduce(made.tree)
    assert not any(value.startswith("hello.later") for value in reducer.needed(fails))
    assert {"a.later=b", "a.next=b"} & set(reducer.needed(fails))
