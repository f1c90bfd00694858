"""A parser in C with a map from real traces: what each kind of change selects, and which lines a run reaches."""

import shutil

import pytest

from tests.support import Repo

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")

SPEC = r"""
<start> ::= <value>
<value> ::= <number> | <text> | <colour> | <flag>
<number> ::= "#" r"[0-9]{1,3}"
<text> ::= "'" r"[a-z]{0,5}"
<colour> ::= "$" r"[0-9a-f]{2}"
<flag> ::= "!" r"[yn]"
"""
HEADER = """\
#define BASE 10
#define SHADE_DARK 3
#define SHADE(name) SHADE_ ## name
typedef struct { int length; char first; } text;
int value(const char *data, int size);
"""
PARSER = """\
#include "value.h"

static const int answers[2] = {0, 1};

static int number(const char *data, int size) {
    int total = 0;
    while (size-- > 0 && total < 1000) total = total * BASE + *data++;
    return total;
}

int value(const char *data, int size) {
    text found;
    if (size > 1000) return -2;
    switch (data[0]) {
    case '#': return number(data + 1, size - 1);
    case '$': return data[size - 1] + SHADE(DARK);
    case '!':
#ifdef LOUD
        size = 1;
#endif
        return answers[data[size - 1] == 'y'];
    default:
        found.length = size;
        return found.length;
    }
}
"""
HARNESS = """\
#include <stdio.h>
#include "value.h"
int LLVMFuzzerTestOneInput(const char *data, size_t size) {
    if (!size) return -1;
    printf("%d", value(data, size));
    return 0;
}
"""
CONFIG = """\
subjects:
  value:
    spec: value.fan
    fuzzer: read
    build: $CC $CFLAGS -Isrc src/value.c fuzz/read.c $LIB_FUZZING_ENGINE -o $OUT/read
    sources: [src/value.c, src/value.h]
    sanitizers: []
"""
C = "src/value.c"
H = "src/value.h"


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("compiled"))
    for name, text in {"value.fan": SPEC, H: HEADER, C: PARSER, "fuzz/read.c": HARNESS, "compas.yml": CONFIG}.items():
        repo.write(name, text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COMPAS_CACHE", str(tmp_path_factory.mktemp("cache")))
        done = repo.compas("map", "build", "--inputs", 300, "--jobs", 1)
        assert done.status == 0, done.output
        repo.commit()
        yield repo


@pytest.fixture
def repo(mapped):
    yield mapped
    mapped.git("checkout", "--quiet", ".")
    mapped.git("clean", "-fdq")


@pytest.mark.parametrize(
    ("file", "old", "new", "mode", "features"),
    [
        (C, "return total;", "return total + 1;", "slices", ["value=number"]),
        (C, "data[size - 1] + ", "data[size - 1] - ", "slices", ["value=colour"]),
        (C, "{0, 1}", "{1, 0}", "slices", ["value=flag"]),
        (H, "BASE 10", "BASE 16", "slices", ["value=number"]),
        (H, "SHADE_DARK 3", "SHADE_DARK 4", "slices", ["value=colour"]),
        (C, "case '$'", "case '%'", "cover", ["value=colour"]),
        (H, "int length", "short length", "cover", ["value=text"]),
        (C, '"value.h"', '"value.h"\n#include <stdlib.h>', "cover", []),
        (C, "#ifdef LOUD", "#ifndef LOUD", "all", ["value=flag"]),
        ("fuzz/read.c", '"%d"', '"%x"', "all", []),
        ("fuzz/read.c", "return 0;", "return 0; // read", "none", []),
        (C, "    return total;", "/* all */ return\n total;", "none", []),
    ],
)
def test_what_a_change_selects(repo, file, old, new, mode, features):
    repo.edit(old, new, file)
    plan = repo.plan()
    assert (plan["mode"], plan["features"]) == (mode, features)


def test_a_new_file_beside_the_sources_is_not_passed_over(repo):
    repo.write("src/more.c", "int more;\n")
    assert repo.plan()["mode"] == "cover"


def test_why_names_features_and_what_was_not_compiled(repo):
    assert "Exclusive to value=colour" in repo.compas("why", f"{C}:{repo.line('DARK', C)}").output
    assert "it was not compiled" in repo.compas("why", f"{C}:{repo.line('size = 1;', C)}").output


def test_a_run_tells_reached_from_unreached_and_not_compiled(repo):
    repo.edit("BASE 10", "BASE (5 + 5)", H)
    repo.edit("return -2", "return -3", C)
    repo.edit("size = 1;", "size = 2;", C)
    changed = repo.run(status=0, inputs=60)["changed"]
    found = [(line["file"], line["line"], line["reached"], line["left_out"]) for line in changed]
    assert found == [(C, 13, False, False), (C, 19, False, True), (H, 1, True, False)]
    assert "`src/value.c:19` (not compiled)" in repo.comment
