import datetime
from dataclasses import dataclass

import pytest

from compas_ci.execution.worker.canonical import encode
from compas_ci.findings.difference import first_difference, show


@dataclass
class Size:
    width: int
    height: int


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (1, True, ("result", "1", "True")),
        (0.0, -0.0, ("result", "0.0", "-0.0")),
        ([1], (1,), ("result", "[1]", "(1)")),
        ({"a": [1, 2], "b": 3}, {"a": [1, 5], "b": 4}, ("result['a'][1]", "2", "5")),
        ({"a": 1}, {"a": 1, "b": None}, ("result['b']", "nothing", "None")),
        ([1, 2], [1], ("result[1]", "2", "nothing")),
        ([float("nan"), 1], [float("nan"), 2], ("result[1]", "1", "2")),
        ([Size(1, 2)], [Size(1, 3)], ("result[0].height", "2", "3")),
        (bytes(40) + b"a", bytes(40) + b"b", ("result[40:]", "b'a'", "b'b'")),
        (datetime.date(2000, 1, 1), datetime.date(2000, 1, 2), ("result", "date(2000-01-01)", "date(2000-01-02)")),
    ],
)
def test_the_first_place_that_differs(old, new, expected):
    assert first_difference(encode(old), encode(new)) == expected


@pytest.mark.parametrize("value", [list(range(9999)), "x" * 9999, {"a": {"b": [bytes(9999)]}}, 1 << 99999], ids=type)
def test_a_large_result_is_shown_short(value):
    text = show(encode(value))
    assert len(text) <= 80 and "…" in text
