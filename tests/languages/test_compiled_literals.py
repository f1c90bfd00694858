"""The constants of parsers in C and Rust, and the literals of their tests."""

import pytest

from compas_ci.languages.lookup import constants_of, literals_of
from compas_ci.languages.written import Likelihood
from compas_ci.samples.harvest import harvest

PARSER = rb"""
#include "tags.h"
#define TAG_HEAD FOUR(73, 72, 68, 82)
int read(const char *s, unsigned tag) {
    switch (tag) { case FOUR('P','L','T','E'): case 'tRNS': case 0x49454E44: case '<': break; }
    if (!strncmp(s, "DOC" "TYPE", 7) || *s == '\t') return report_error("bad type");
    name = "plain";
    return tag > 010 ? 0x1FFu : 1'000;
}
"""


def words(path, data, telling):
    return {one.word for one in constants_of(path, data) if one.word and one.is_telling == telling}


def test_what_the_code_tests_for_is_telling():
    assert words("a.c", PARSER, True) == {b"IHDR", b"PLTE", b"tRNS", b"IEND", b"DNEI", b"<", b"DOCTYPE", b"\t"} | {
        bytes([letter]) for letter in b"PLTE"
    }
    assert words("a.c", PARSER, False) == {b"plain"}
    assert {one.number for one in constants_of("a.c", PARSER) if one.line == 8} == {8, 511, 1000}


def test_rust_constants():
    code = rb"""
    const GAMMA: Kind = Kind(*b"gAMA");
    fn read(s: &str) { match s { "yes" => 1_000u32, _ => panic!("no word") }; if c == '\u{e9}' { skip(010) } }
    #[cfg(test)] mod tests { const ONLY: &str = "test"; }
    """
    assert words("a.rs", code, True) == {b"gAMA", b"yes", "é".encode()}
    assert {one.number for one in constants_of("a.rs", code)} == {None, 1000, 10}


@pytest.mark.parametrize(
    ("path", "code", "found"),
    [
        (
            "a.c",
            r'void test_a() { parse("[1,\n" "\x32\0\101]"); printf("done"); }',
            [(b"[1,\n2\0A]", "test_a", "LIKELY")],
        ),
        ("a.c", "static const char tiny[] = {0x89, 'P', 10,};", [(b"\x89P\n", "tiny", "LIKELY")]),
        (
            "a.cc",
            r'TEST(S, Raw) { EXPECT_EQ(f(R"(a\n)"), "b"); }',
            [(rb"a\n", "Raw", "LIKELY"), (b"b", "Raw", "DOUBTFUL")],
        ),
        (
            "a.rs",
            'fn t() { f("a\\\n   b\\01"); g(br#"c"d"#); }',
            [(b"ab\x001", "t", "LIKELY"), (b'c"d', "t", "LIKELY")],
        ),
        ("a.rs", 'fn t() { f(s + "x"); g(vec![1u8, 2, 3]); }', [(b"x", "t", "FRAGMENT"), (b"\1\2\3", "t", "LIKELY")]),
    ],
)
def test_literals_of_test_code(path, code, found):
    assert literals_of(path, code.encode()) == [(data, test, Likelihood[kind]) for data, test, kind in found]


def test_a_file_in_c_is_a_sample_for_a_parser_that_is_not_compiled(tmp_path):
    code = b'void test_a() { parse("x"); }'
    (tmp_path / "a.c").write_bytes(code)
    assert [one.data for one in harvest(["a.c"], tmp_path, "tests").samples] == [code]
    assert [one.data for one in harvest(["a.c"], tmp_path, "tests", compiled=True).samples] == [b"x"]
