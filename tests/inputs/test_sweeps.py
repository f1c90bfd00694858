"""The usual kinds of damage, each once."""

import io
from random import Random

from PIL import Image

from compas_ci.samples import damage, sweeps
from compas_ci.samples.cutting import cut
from compas_ci.samples.material import Draw, Material
from compas_ci.samples.spellings import places

DRAW = Draw(Material(), Random(0))


def results(sweep):
    return {edit() for edit in sweep} - {None}


def spans(data, value, in_text=True):
    return next(places(data, value, in_text))[1]


def test_a_key_is_found_as_a_word_of_its_own():
    assert spans(b"/Type/Tx/T(a)", b"/T") == [(8, 10)]
    assert spans(b"/Type", b"/T") == [(0, 2)]


def test_an_entry_is_missing_empty_shorter_longer_and_of_other_types():
    data = b"size = [1 2 3]; name = 'x'"
    values = damage.Values()
    values.learn(data)
    found = results(sweeps.of_key(cut(data), spans(data, b"size")[0], values, DRAW))
    wanted = [b"[]", b"null", b"1", b"'x'", b"[1 2 ]", b"[1]", b"[1 2 3 3]", b"[null 2 3]", b"[[1 2 3]]"]
    assert {b"size = %s; name = 'x'" % value for value in wanted} <= found
    assert b"; name = 'x'" in found


def test_an_entry_refers_to_the_part_that_holds_it():
    data = b"7 0 obj\n<</Next 9 0 R>>"
    sweep = sweeps.of_reference(cut(data), spans(data, b"/Next")[0], damage.Values(), Draw(Material(), Random(1)))
    assert results(sweep) == {b"7 0 obj\n<</Next 7 0 R>>"}


def test_a_name_that_stands_twice_is_spoilt_in_both_places():
    data = b"<a0020>text</a0020>"
    found = results(sweeps.of_text(cut(data), spans(data, b"a0020"), damage.Values(), DRAW))
    assert {b"<a002>text</a002>", b"<a0z20>text</a0z20>"} <= found


def saved(kind, **options):
    output = io.BytesIO()
    Image.new("L", (2, 2)).save(output, kind, **options)
    return output.getvalue()


def test_the_record_around_a_field_is_cut_short_and_its_length_follows():
    data = saved("PNG", dpi=(72, 72))
    found = results(sweeps.of_field(cut(data), spans(data, 2835, in_text=False)[0]))
    sizes = {int.from_bytes(one[one.index(b"pHYs") - 4 :][:4]) for one in found if b"pHYs" in one}
    assert {0, 1, 4, 8, 9, 10} <= sizes
    assert any(b"pHYs" not in one for one in found)


def test_the_record_that_a_key_names_gets_other_types_and_counts():
    data = saved("TIFF")
    key = data.index(b"\x06\x01\x03\x00")
    found = results(sweeps.of_record(cut(data), (key, key + 2)))
    assert {b"\x07\0\x01\0\0\0", b"\x03\0\0\0\0\0"} <= {one[key + 2 : key + 8] for one in found}
