"""C, C++ and Rust as statements: their structure, what counts as an edit, and their names."""

import random
from array import array
from types import SimpleNamespace

import pytest

from compas_ci.changes.edits import compare_files
from compas_ci.execution.points import Points, line_arc
from compas_ci.languages.c.language import C
from compas_ci.languages.rust.language import RUST
from compas_ci.languages.source import Role

READER = r"""
#include "reader.h"
#define LIMIT 16 /* bytes */ \
    + 1
#define EACH(i) for (i = 0; i < n; i++)
typedef struct { int width, *rows; int (*fill)(void *user); } image;
enum { GREY, RGB = 2 };
static const unsigned char MAGIC[4] = {'I', 'M', 'G', '1'};

API_FUNCTION(void, API
fail, (image *im, const char *why), NORETURN)
{
    UNUSED(im)
    abort();
}

int /* PRIVATE */ API
read_row(image *im, int kind, int n)
{
    int i;
    trace("in read_row");
#ifdef WIDE
    if (n > LIMIT) {
#else
    if (n > 8) {
#endif
        goto out;
    }
    switch (kind) {
    case GREY: case 1:
        EACH(i) { im->rows[i] = 0; } break;
    CASE(2) n++;
    default:
        if (!n) return -1; else n--;
    }
    do {
        n /= 2;
    } while (n);
#if 0
    don't { parse
#endif
    if (kind) clear(im);
out:
    return n;
}

int old(a, b) int a; char *b; { return a; }
"""

CLASSES = r"""
namespace io {
template <typename T = int> class EXPORT Reader final : public Base<T> {
public:
    Reader(int n) : size{n}, at(0) { reset(); }
    bool operator==(const Reader &other) const { return size == other.size; }
    int next();
private:
    int size = 0;
};
template <typename T> int Reader<T>::next() {
    auto twice = [&](int x) { return 2 * x; };
    for (auto &item : items) { try { use(item); } catch (const Bad &) { throw Worse(R"x(a " // b)x"); } }
    return twice(size);
}
}
TEST(Reader, Empty) { check(1'000); }
"""

CRATE = r"""
use std::io::{self, Read as Input};
const LIMIT: usize = 16; /* a /* nested */ comment */
#[derive(Debug)]
struct Image { width: u32 }
enum Kind { Grey, Rgb(u8) }
impl<'a> Iterator for Rows<'a> {
    fn next(&mut self) -> Option<u8> { None }
}
/// Reads.
fn read(data: &[u8]) -> Result<u8, Error> {
    let kind = match data[0] {
        b'G' | 0 => Kind::Grey,
        other if other > 9 => { return Err(format!("over {LIMIT}")); }
        _ => Kind::Rgb(1),
    };
    #[cfg(feature = "wide")]
    widen(r#"a "// b"#);
    if data.is_empty() { stop()?; } else if let Some(x) = data.last() { go(x); }
    data.iter().map(|x| { x + 1 })
        .sum()
}
"""


def outline(source, scope):
    def depth(statement):
        return 1 + depth(statement.enclosing) if statement.enclosing else 0

    return [" " * depth(one) + "".join(token.text for token in one.tokens) for one in source.scopes[scope]]


def test_macros_and_directives_leave_a_function_its_statements():
    source = C.parse(READER.encode())
    assert list(source.functions) == ["fail", "read_row", "old"]
    assert outline(source, "fail") == ["UNUSED(im)", "abort();"]
    assert outline(source, "read_row") == [
        *("inti;", 'trace("in read_row");', "if(n>LIMIT){}", " if(n>8){", " gotoout;"),
        *("switch(kind){}", " caseGREY:", " case1:", "  EACH(i){}", "   im->rows[i]=0;", "  break;"),
        *("  CASE(2)", "  n++;"),
        *(" default:", "  if(!n)else", "   return-1;", "   n--;"),
        *("do{}while;", " n/=2;", " (n)", "don't{", "parse", "if(kind)", " clear(im);", "out:", "returnn;"),
    ]


def test_classes_templates_and_lambdas():
    source = C.parse(CLASSES.encode())
    assert list(source.functions) == ["Reader.Reader", "Reader.operator==", "Reader.next", "TEST.Reader.Empty"]
    assert source.definitions["Reader"].role is Role.CLASS
    assert [one.is_called_unnamed for one in source.statements if one.role is Role.FUNCTION][:3] == [True, True, False]
    assert outline(source, "Reader.next")[:3] == ["autotwice=[&](intx){};", " return2*x;", "for(auto&item:items){}"]


def test_rust_has_statements_within_expressions():
    source = RUST.parse(CRATE.encode())
    assert list(source.functions) == ["Rows.next", "read"]
    assert outline(source, "read") == [
        *("letkind=;", " matchdata[0]{}", "  b'G'|0=>,", "   Kind::Grey", "  otherifother>9=>{}"),
        *('   returnErr(format!("over {LIMIT}"));', "  _=>,", "   Kind::Rgb(1)"),
        '#[cfg(feature="wide")]widen(r#"a "// b"#);',
        *("ifdata.is_empty(){}else", " stop()?;", " ifletSome(x)=data.last(){}", "  go(x);"),
        *("data.iter().map(|x|{}).sum()", " x+1"),
    ]
    assert [one.line for one in source.at(21)] == [20]
    assert [one.line for one in source.users["LIMIT"]] == [14]


@pytest.mark.parametrize(
    ("language", "text", "names"),
    [
        (C, "#define A(x) x", "A"),
        (C, "typedef struct tag { int w, *rows; int (*fill)(void *p); } im, *ref;", "tag im ref .w .rows .fill"),
        (C, "typedef enum { GREY, RGB = OTHER + 1 } kind;", "GREY RGB kind"),
        (C, "static const byte table[SIZE] = {A, B}, more = C;", "table more"),
        (C, "typedef result (*reader)(image *im);", "reader"),
        (C, "API(int) read(image *im);", "read"),
        (C, "struct image *make(void) { return 0; }", "make"),
        (C, "REGISTER(png, read_png);", ""),
        (RUST, "pub struct Image { width: u32 }", "Image .width"),
        (RUST, "enum Kind { Grey, Rgb(u8) }", "Kind Grey Rgb"),
        (RUST, "use a::{b, c as d};", "b d"),
        (RUST, "use a::*;", ""),
        (RUST, "macro_rules! twice { ($x:expr) => { 2 * $x }; }", "twice"),
    ],
)
def test_the_names_that_a_definition_binds(language, text, names):
    assert language.parse(text.encode()).statements[0].binds == set(names.split())


def is_edit(language, old, new):
    edits = compare_files(language, old.encode(), new.encode())
    return not edits.is_empty or edits.old.wording != edits.new.wording


@pytest.mark.parametrize(("language", "text"), [(C, READER), (C, CLASSES), (RUST, CRATE)])
def test_layout_and_comments_are_no_edit(language, text):
    laid_out = "\ufeff// é\n" + text.replace(";\n", " ; /* ; */ // }\n\n").replace("    ", "\t").replace("\n", "\r\n")
    assert not is_edit(language, text, laid_out)
    old, new = (language.parse(one.encode()).statements for one in (text, laid_out))
    assert [one.fingerprint for one in old] == [one.fingerprint for one in new]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("#define F(x) -1", "#define F (x) -1"),
        ("#define A 1\nint b;", "#define A 1 \\\nint b;"),
        ("void f() { // a\nx(); }", "void f() { // a \\\nx(); }"),
        ("void f() { if (a) { TWO; } }", "void f() { if (a) TWO; }"),
        ("void f() { if (a) { x; } y; }", "void f() { if (a) { x; y; } }"),
        ("void f() { a = b - -c; }", "void f() { a = b--c; }"),
        ('char *s = "a b";', 'char *s = "a  b";'),
        ('char *s = "/* a */";', 'char *s = "/* b */";'),
        ("void f() {\n#if A\nx;\n#endif\ny; }", "void f() {\n#if A\nx;\ny;\n#endif\n}"),
        ("void f() {\n#if A\nx;\n#endif\n}", "void f() {\n#if B\nx;\n#endif\n}"),
        ("void f() {\n#undef A\nx = A;\n}", "void f() {\nx = A;\n#undef A\n}"),
        ("void f() { do { x;\n}\nwhile (a); }", "void f() { do { x;\n}\nwhile (b); }"),
    ],
)
def test_what_only_looks_like_layout_is_an_edit(old, new):
    assert is_edit(C, old, new)


@pytest.mark.parametrize(("language", "text"), [(C, READER), (C, CLASSES), (RUST, CRATE)])
def test_damaged_files_are_read_and_their_words_stay_in_statements(language, text):
    dice = random.Random(0)
    for _ in range(150):
        at = dice.randrange(len(text))
        damaged = (
            text[:at] + dice.choice(["", "{", "}", "(", ")", ";", "#", "<", "::"]) + text[at + dice.randrange(30) :]
        )
        source = language.parse(damaged.encode())
        places = [(token.line, token.column) for one in source.statements for token in one.tokens]
        assert len(places) == len(set(places))
        tokens = language.outline(damaged.encode())[0]
        lost = {token for token in tokens if (token.line, token.column) not in places and token.text not in "{};"}
        assert all(source.text(token.line).startswith("#") for token in lost), damaged
        language.constants(damaged.encode())
        language.literals(damaged.encode())


def test_very_deep_nesting_is_refused():
    with pytest.raises(SyntaxError, match="too deeply"):
        C.parse(b"#if A\n" * 1000)


def reached(source, *shown):
    """The statements that ran and the false conditions, if a trace has the places where these texts start."""
    places = [
        next((n, line.index(text) + 1) for n, line in enumerate(source.lines, 1) if text in line) for text in shown
    ]
    points = Points(SimpleNamespace(source=lambda key: source), ["a.c"])
    found = points.reached({0: array("q", [line_arc(*place) for place in places]).tobytes()})
    spelt = {one: "".join(token.text for token in one.tokens) for one in source.scopes["read_row"]}
    return [[text for one, text in spelt.items() if points.of("a.c", one, side) in found] for side in (False, True)]


def test_a_trace_shows_statements_by_their_columns_and_those_on_the_way():
    source = C.parse(READER.encode())
    ran, skipped = reached(source, "n--")
    assert ran == ["inti;", 'trace("in read_row");', "switch(kind){}", "default:", "if(!n)else", "n--;"]
    assert skipped == ["if(!n)else"]
    assert {"caseGREY:", "case1:"} < set(reached(source, "rows[i]")[0])
    assert reached(source, "n++")[0] == ["CASE(2)", "n++;"]
    assert reached(source, "return n")[0] == ["out:", "returnn;"]


def test_a_section_without_code_is_left_out():
    source = C.parse(b"int f() {\nNOTHING();\n#if A\na();\n#else\nb();\n#endif\n}\nint g() { return 1; }\n")
    assert sorted(one.line for one in source.left_out({1, 6})) == [2, 4, 9, 9]
