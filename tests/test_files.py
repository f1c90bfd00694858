"""Text as people save it."""

import pytest

from compas_ci.errors import CompasError
from compas_ci.files import decoded, parse_json
from compas_ci.spec.load import load
from compas_ci.spec.locate import spec_digest

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
SPEC = '<start> ::= "é"\n'


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_short_and_odd_texts_are_read_as_written(encoding, newline):
    for literal in ("é", "€ “x”", "§¤¤¤¤¶µ×", "\x1b[31mÿþ\x01", "ÀÉÎÕÜ" * 200):
        text = f'<a> ::= "{literal}"\n* @josé\n'
        found = decoded(text.replace("\n", newline).encode(encoding))
        assert (found.text, found.is_unicode) == (text, encoding != "cp1252")


@pytest.mark.parametrize("text", ["", "a", "→≤", "日本語", "──────────", "# coding: latin-1\né", "+AGE-", "Ã©"])
def test_utf_8_is_never_taken_for_something_else(text):
    assert decoded(text.encode()) == (text, "utf_8")


def test_bytes_that_cp1252_lacks_are_latin_1():
    assert decoded(b"\x81 \xe9") == ("\x81 é", "latin_1")


def test_json_is_decoded_by_its_parser():
    assert [parse_json('"é"'.encode(encoding), "x") for encoding in UNICODE] == ["é"] * len(UNICODE)
    with pytest.raises(CompasError, match="x: not valid JSON: it is not Unicode"):
        parse_json(b'"\xe9"', "x")


def test_a_spec_warns_only_while_it_is_not_unicode(tmp_path):
    digests = set()
    for encoding in ("utf-8", "cp1252", "utf-16"):
        (tmp_path / "a.fan").write_bytes(SPEC.encode(encoding))
        warnings = load("a.fan", tmp_path).warnings
        assert ["read as cp1252" in warning for warning in warnings] == [True] * (encoding == "cp1252")
        digests.add(spec_digest("a.fan", tmp_path))
    assert len(digests) == 1


def test_one_stray_byte_in_a_spec_is_named_in_the_run(repo):
    repo.write("fuzz/kv.fan", repo.read("fuzz/kv.fan").encode() + b"# caf\xe9\n")
    notes = repo.run(status=0, inputs=20)["notes"]
    assert any(note.startswith("kv.fan: it is not Unicode, so it was read as cp1252") for note in notes)
