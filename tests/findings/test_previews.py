import random

import pytest

from compas_ci.execution.outcome import Failure
from compas_ci.findings.describing import summary
from compas_ci.findings.pinpointing import Cure, Spot, pinpoint
from compas_ci.findings.previews import preview
from compas_ci.samples.cutting import cut
from tests.inputs.test_records import real


@pytest.mark.parametrize(
    ("data", "shown"),
    [
        (b"a = '\xc3\xa9'\n\tb\n", "a = 'é'\n\tb\n"),
        (b"a=1\r\nb=\0", "a=1«\\r»\nb=«\\x00»"),
        ("key\u200b = 1\u00a0".encode(), "key«\\u200b» = 1«\\xa0»"),
        (b"name = caf\xe9", "name = caf«\\xe9»"),
        (b"a=" + b"[" * 900 + b"1", "a=[[[«900 times in all»1"),
        (b"\0\1\2" * 4 + b"a" * 40, '00 01 02 00 01 02 00 01 02 00 01 02 "a«40 times»"'),
        (b"RIFF\x86\0\0\0WAVEfmt \x10\0\0\0", '"RIFF" 86 00 00 00 "WAVEfmt " 10 00 00 00'),
    ],
)
def test_a_short_input_is_shown_whole_with_nothing_invisible(data, shown):
    assert preview(data) == shown


def previewed(data, cause, said=""):
    """Of an input that fails while it holds `cause`."""

    def cures(inputs):
        return [None if cause in one else Cure.ACCEPTED for one in inputs]

    return preview(data, lambda: pinpoint(data, said, cures))


def test_the_record_at_fault_is_named():
    marked = [row for row in previewed(real("jpeg"), b"A comment").splitlines() if "at fault" in row]
    assert [" ".join(row.split()) for row in marked] == ['COM «at fault» "A comment"']


def test_no_record_is_blamed_if_several_are_as_likely():
    data = real("png")
    assert "at fault" not in preview(data, lambda: pinpoint(data, "", lambda inputs: [Cure.ACCEPTED] * len(inputs)))


def test_a_long_text_is_shown_around_its_cause_in_whole_lines():
    lines = [f"key{number} = {number * 7919}" for number in range(50)]
    title, *shown = previewed("\n".join(lines).encode(), b"key31 ").splitlines()
    assert title.startswith("«bytes ") and lines[31] in shown and set(shown) <= set(lines) and len(shown) <= 10


def test_a_pdf_is_shown_by_the_object_that_the_message_names():
    bodies = [b"<</Type /Page /Index %d /Filler (of some length)>>" % number for number in range(20)]
    bodies[12] = b"<</Type /Font /Widths [1 oops]>>"
    data = b"%PDF-1.4\n" + b"".join(b"%d 0 obj %s endobj\n" % pair for pair in enumerate(bodies))
    title, shown = previewed(data, b"oops", "ValueError: not a number: 'oops'").splitlines()
    assert title.endswith("around /Widths»") and shown == "12 0 obj <</Type /Font /Widths [1 oops]>> endobj"


@pytest.mark.parametrize("name", ["png", "gif", "jpeg", "tiff", "zip", "mp3", "pdf"])
def test_any_spot_of_any_damaged_file_gives_a_short_preview(name):
    dice = random.Random(0)
    whole = real(name)
    for _ in range(20):
        data = whole[: dice.randrange(1, len(whole))] + dice.randbytes(dice.randrange(4))
        start, end = dice.choice(cut(data).tokens)
        shown = preview(data, lambda start=start, end=end: Spot(start, end, True))
        assert shown.count("\n") <= 11 and shown.replace("\n", "").replace("\t", "").isprintable()


@pytest.mark.parametrize(
    ("message", "own"),
    [
        ("no such key", ""),
        ("ValueError('no such key')", ""),
        ("bad header: no such key", ": bad header"),
        ("no such key (at line 3)", ": … (at line 3)"),
        ("bad header", ": bad header"),
    ],
)
def test_a_wrapped_message_is_told_once(message, own):
    cause = Failure("crash", "ValueError", "no such key", (), None)
    wrapper = Failure("crash", "ParseError", message, (), None, cause=cause)
    assert summary(wrapper) == f"ParseError{own}, caused by ValueError: no such key"
