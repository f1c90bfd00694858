import datetime
from dataclasses import dataclass

import pytest

from compas_ci.execution.worker.canonical import encode
from compas_ci.findings.difference import first_difference, in_full, show


@dataclass
class Size:
    width: int
    height: int


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (1, True, ("result", "1", "True")),
        (0.0, -0.0, ("result", "0.0", "-0.0")),
        ([1], (1,), ("result", "[1]", "(1,)")),
        ({"a": [1, 2], "b": 3}, {"a": [1, 5], "b": 4}, ("result['a'][1]", "2", "5")),
        ({"a": 1}, {"a": 1, "b": None}, ("result['b']", "nothing", "None")),
        ([1, 2], [1], ("result[1]", "2", "nothing")),
        ([float("nan"), 1], [float("nan"), 2], ("result[1]", "1", "2")),
        ([Size(1, 2)], [Size(1, 3)], ("result[0].height", "2", "3")),
        (bytes(40) + b"a", bytes(40) + b"b", ("result[40:]", "b'a'", "b'b'")),
        (b"501 Not enough value", b"503 Already in", ("result", "b'501 Not enough value'", "b'503 Already in'")),
        (
            "line\n" * 30 + "size: 1024\n",
            "line\n" * 30 + "size: 1025\n",
            ("result[150:]", r"'size: 1024\n'", r"'size: 1025\n'"),
        ),
        (
            "alpha " * 20 + "colour" + " omega" * 20,
            "alpha " * 20 + "column" + " omega" * 20,
            (
                "result[102:]",
                *(f"'alpha alpha alpha {word} omega omega omega omega omega …'" for word in ("colour", "column")),
            ),
        ),
        (datetime.date(2000, 1, 1), datetime.date(2000, 1, 2), ("result", "date(2000-01-01)", "date(2000-01-02)")),
    ],
)
def test_the_first_place_that_differs(old, new, expected):
    assert first_difference(encode(old), encode(new)) == expected


@pytest.mark.parametrize("value", [list(range(9999)), "x" * 9999, {"a": {"b": [bytes(9999)]}}, 1 << 99999], ids=type)
def test_a_large_result_is_shown_short(value):
    text = show(encode(value))
    assert len(text) <= 80 and "…" in text


def test_a_result_is_cut_between_its_items():
    result = {"bitrate": 1.2091958598726113e-05, "channels": 1, "duration": 10541.176470588236, "title": "A name"}
    assert show(encode(result)) == "{'bitrate': 1.2091958598726113e-05, 'channels': 1, …}"


def test_a_whole_result_has_a_line_for_each_small_part():
    result = {"pages": [{"text": "word " * 30, "size": Size(1, 2)}], "version": 2}
    lines = in_full(encode(result)).splitlines()
    assert f"result['pages'][0]['text'] = {'word ' * 30!r}" in lines and "result['version'] = 2" in lines
