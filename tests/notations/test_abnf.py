import re

import pytest

PASTED = """\
   request   = method SP target
               [ SP version ] CRLF   ; a comment, with = in it

   method    = "get" / %s"PUT"



Author                       Standards Track                    [Page 7]
\f
RFC 9999                      An Example                       June 2020


   method    =/ %x44.45.4C
   target    = "/" 1*3( ALPHA / DIGIT )
   version   = %i"v" 2HEXDIG
"""


@pytest.mark.parametrize("saved", [PASTED.encode(), b"\xef\xbb\xbf" + PASTED.replace("\n", "\r\n").encode()])
def test_text_pasted_from_an_rfc(folder, saved):
    spec = folder.load("a.abnf", saved)
    assert spec.values == {
        "method=get",
        "method=PUT",
        "method=DEL",
        "request.version=absent",
        "request.version=present",
    }
    for text in spec.of_each_value():
        assert re.fullmatch(r"((?i:get)|PUT|DEL) /[A-Za-z0-9]{1,3}( [vV][0-9a-fA-F]{2})?\r\n", text)
    assert {text[:3] for text in spec.texts("method=get")} == {"get", "GET"}


def test_the_start_is_named_in_any_case_or_is_the_widest_rule(folder):
    text = 'inner = "1"\nOuter-Rule = "(" INNER ")"\n'
    assert set(folder.load("a.abnf", text).texts()) == {"(1)"}
    assert set(folder.load("a.abnf#Inner", text).texts()) == {"1"}
    assert "Did you mean" in folder.error("a.abnf#iner", text)


def test_values_are_bytes_unless_one_is_too_large(folder):
    assert folder.load("a.abnf", "a = %xE9 %x20AC\n").texts(count=1) == ["é€"]
    with pytest.raises(UnicodeDecodeError):
        folder.load("b.abnf", "a = %xE9\n").texts(count=1)


def test_prose_is_named_and_a_fan_file_can_supply_it(folder):
    spec = folder.load("a.abnf", 'a = "1" / "2" b\nb = <any word>\n')
    assert set(spec.texts()) == {"1"}
    assert spec.warnings.startswith("a.abnf:2: `b` has prose")
    whole = folder.load("a.fan", 'include("a.abnf")\n<b> ::= "x"\n')
    assert set(whole.texts()) == {"1", "2x"}
    assert not whole.warnings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('a = "1"\n\nb = a | a\n', "a.abnf:3: `b` is not valid ABNF"),
        ("a = b\nb = cc\n", "a.abnf:2: `cc` is not defined"),
        ("a = b\nb = <words>\n", "a.abnf:2: `b` has prose"),
        ('a = "(" a ")"\n', "a.abnf:1: `a` never ends"),
        ("a = " + "(" * 101 + '"1"' + ")" * 101, "a.abnf:1: the brackets are nested deeper"),
        ("", "a.abnf:1: there is no rule"),
    ],
)
def test_errors_have_the_cause_and_the_line(folder, text, message):
    assert folder.error("a.abnf", text).startswith(message)


def test_a_guessed_start_that_leaves_much_out_is_named(folder):
    text = 'date = day "."\nday = 2DIGIT\nhost = 1*ALPHA\n'
    assert "start at `date`, which does not lead to 1 of the rules" in folder.load("a.abnf", text).warnings
    assert not folder.load("a.abnf#date", text).warnings


def test_counts_and_ranges_name_branches_that_have_no_word(folder):
    spec = folder.load("a.abnf", "a = 2*3ALPHA / 5ALPHA / %xC2-DF b / %xE1-EC b\nb = %x80\n")
    assert spec.values == {"a=ALPHA_2to3", "a=ALPHA_5", "a=0xc2_to_0xdf", "a=0xe1_to_0xec"}


def test_text_from_a_web_page_may_have_spaces_that_do_not_break(folder):
    text = 'a = %s"x"\n    / %s"y"\n'.replace(" ", "\N{NO-BREAK SPACE}")
    assert set(folder.load("a.abnf", text).texts()) == {"x", "y"}


def test_prose_that_takes_characters_from_a_rule(folder):
    text = 'a = <any low except edge, "2" and "3"> / <any DIGIT except words>\nlow = <any DIGIT except high>\n'
    spec = folder.load("a.abnf", text + 'high = %x37-39\nedge = "0" / %x36\n')
    assert set(spec.texts()) == {"1", "4", "5"}
    assert "a.abnf:1: prose of the form" in spec.warnings
    assert "a.abnf:1: `a` has prose, <any DIGIT except words>" in spec.warnings
