import collections
import dataclasses
import datetime
import decimal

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
        (Point(1), Point(2)),
        (Plain(1), Plain(2)),
        ((n for n in [1]), (n for n in [2])),
    ],
)
def test_different_results(first, second):
    assert result_digest(first) != result_digest(second)
