import collections
import dataclasses
import datetime
import decimal
import enum
import io
import re

import pytest

from compas_ci import result_digest


@dataclasses.dataclass(slots=True)
class Point:
    x: object


class Plain:
    def __init__(self, value):
        self.value = value


def cyclic():
    items = [1]
    items.append(items)
    return items


class Bits(enum.IntFlag):
    READ = 1


def tagged(base, content, tag):
    value = type("Tagged", (base,), {})(content)
    value.tag = tag
    return value


def nested(leaf, depth):
    for _ in range(depth):
        leaf = [leaf]
    return leaf


CONTENTS = {list: [1], tuple: [1], set: [1], dict: {1: 2}, str: "a", bytes: b"a", int: 1, float: 1.5}
NOON = datetime.datetime(2020, 1, 1, 12, tzinfo=datetime.UTC)
SHARED = "long" * 20


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (float("nan"), float("nan")),
        ({8, 0, "a"}, {"a", 0, 8}),
        ({"a": 1, 2: 3}, {2: 3, "a": 1}),
        (Plain([1]), Plain([1])),
        (object(), object()),
        (iter([1, 2]), iter([1, 2])),
        (cyclic(), cyclic()),
        (Bits(4), Bits(4)),
        *[(tagged(*pair, 1), tagged(*pair, 1)) for pair in CONTENTS.items()],
        ([SHARED, SHARED], ["long" * int("20"), "long" * int("20")]),
    ],
)
def test_equal_results(first, second):
    assert result_digest(first) == result_digest(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (1, True),
        (1, 1.0),
        (0.0, -0.0),
        ("a", b"a"),
        ([1], (1,)),
        ({1: 0}, {True: 0}),
        (NOON, NOON.astimezone(datetime.timezone(datetime.timedelta(hours=1)))),
        (decimal.Decimal("1.0"), decimal.Decimal("1.00")),
        (collections.OrderedDict(a=1, b=2), collections.OrderedDict(b=2, a=1)),
        *[(tagged(*pair, 1), tagged(*pair, 2)) for pair in CONTENTS.items()],
        (Bits(4), Bits(8)),
        (Bits(5), Bits(9)),
        (NOON, NOON.replace(fold=1)),
        (NOON, NOON.replace(tzinfo=datetime.timezone(datetime.timedelta(0), "GMT"))),
        (collections.deque([1], 2), collections.deque([1], 3)),
        (collections.defaultdict(int), collections.defaultdict(list)),
        (re.match("(a)b", "ab"), re.match("a(b)", "ab")),
        (OSError(2, "gone", "a"), OSError(2, "gone", "b")),
        (nested(1, 900), nested(2, 900)),
        (Point(1), Point(2)),
        (Plain(1), Plain(2)),
        ((n for n in [1]), (n for n in [2])),
    ],
)
def test_different_results(first, second):
    assert result_digest(first) != result_digest(second)


@dataclasses.dataclass
class Entry:
    name: str


@pytest.mark.parametrize(
    ("result", "stored"),
    [
        ({"a": [1, 2.5, None], "b": (b"x", {True})}, "799ec92445d73cf9067a76dd"),
        (datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC), "ac6daf35a68dc5c4254b5e7f"),
        ([decimal.Decimal("1.0"), collections.OrderedDict(a=1), io.BytesIO(b"x")], "a04256256dc9e1feea752dad"),
        ([Entry("a"), enum.Enum("Mode", "LOUD").LOUD, iter("ab")], "cb1bdc9392e7e7b55f64f81f"),
    ],
)
def test_the_digests_that_release_1_stored_still_hold(result, stored):
    assert result_digest(result) == stored
