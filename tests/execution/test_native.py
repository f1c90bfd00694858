"""A libFuzzer harness and an extension module, under each compiler and its sanitizers."""

import os
import shutil
import sysconfig
import zipfile

import pytest

from tests import native_parser
from tests.native_parser import OVERFLOW, C
from tests.support import Repo

MODULE = """\
#define PY_SSIZE_T_CLEAN
#include <Python.h>
int value(const char *data, int size);
static PyObject *parse(PyObject *self, PyObject *data) {
    return PyLong_FromLong(value(PyBytes_AsString(data), PyBytes_Size(data)));
}
static PyMethodDef methods[] = {{"parse", parse, METH_O, NULL}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_value", NULL, -1, methods};
PyMODINIT_FUNC PyInit__value(void) { return PyModule_Create(&module); }
"""
LEAST = "#define LEAST 1\nint value(const char *data, int size) {\n    if (size < LEAST)"
WRAPPER = """\
import _value


def read(data):
    if data.startswith(b"!"):
        return bool(_value.parse(data))
    return _value.parse(data)
"""
EXTENSION = f"""\
subjects:
  value:
    spec: value.fan
    harness: value:read
    pythonpath: [src]
    build: $CC $CFLAGS -shared -fPIC -I{sysconfig.get_path("include")} src/*.c -o src/_value.so
    sources: [src]
"""
IN_RUST = {
    "src/value.rs": """\
pub fn value(data: &[u8]) -> u8 {
    match data {
        [b'$', high, _] => high / 2,
        _ => 0,
    }
}
""",
    "fuzz/read.rs": """\
#![no_main]
#[path = "../src/value.rs"]
mod value;
#[no_mangle]
pub unsafe extern "C" fn LLVMFuzzerTestOneInput(data: *const u8, size: usize) -> i32 {
    println!("{}", value::value(std::slice::from_raw_parts(data, size)));
    0
}
""",
    "compas.yml": """\
subjects:
  value:
    spec: value.fan
    fuzzer: read
    build: rustc $RUSTFLAGS fuzz/read.rs -o $OUT/read
    sources: [src/value.rs]
""",
}


@pytest.fixture(scope="module", params=["gcc", "clang"])
def compiler(request):
    if not shutil.which(request.param) and not os.environ.get("COMPAS_TEST_EVERYTHING"):
        pytest.skip(f"needs {request.param}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CC", request.param)
        yield


def only(compiler):
    """For what does not depend on the compiler."""
    return pytest.mark.parametrize("compiler", [compiler], indirect=True)


def committed(folder, more=()):
    repo = Repo.create(folder / "repo")
    for name, text in (native_parser.FILES | dict(more)).items():
        repo.write(name, text)
    repo.commit()
    return repo


@pytest.fixture
def repo(compiler, tmp_path):
    return committed(tmp_path)


def told(findings):
    return sorted(
        (one["kind"], one["head"].split(":")[0], one["place"]["function"], *one["features"]) for one in findings
    )


def test_three_overflows_and_a_signed_one_are_four_findings(repo):
    repo.edit(*OVERFLOW)
    repo.edit("data[0] & 127", "data[2] & 127", C)
    repo.edit("total * 10 +", "total * 100000000 +", C)
    repo.edit("return data[size - 1] == 'y';", "{ char few[2]; return (few + 0)[size] = 0; }", C)
    assert told(repo.run(status=1, inputs=60)["findings"]) == [
        ("crash", "heap-buffer-overflow", "colour", "value=colour"),
        ("crash", "heap-buffer-overflow", "text", "value=text"),
        ("crash", "signed-integer-overflow", "number", "value=number"),
        ("crash", "stack-buffer-overflow", "value", "value=flag"),
    ]


@only("clang")
def test_a_refusal_and_a_wrong_result(repo):
    repo.edit("size != 2", "size != 3", C)
    repo.edit("== 'y'", "== 'n'", C)
    findings = repo.run(status=1, inputs=100)["findings"]
    assert {(one["kind"], *one["features"]) for one in findings if one["origin"] == "valid"} == {
        ("rejected", "value=colour"),
        ("changed", "value=flag"),
    }


def test_the_hooks_solve_a_number_that_no_constant_spells(repo):
    guard = (
        "unsigned word = 0;\n    if (size > 3) memcpy(&word, data, 4);\n    if (word == 0x3a1b * 0x1d2c7) abort();\n"
    )
    repo.edit("    char *copy", f"    {guard}    char *copy", C)
    assert told(repo.run(status=1, inputs=1500)["findings"])[0][:3] == ("crash", "SIGABRT", "text")


def test_a_variable_that_was_never_set_is_no_changed_result(repo):
    repo.edit("return data[0] & 127;", "volatile int unset[8];\n    return unset[3] & 0xffffff;", C)
    repo.commit()
    repo.edit("volatile int unset[8];", "volatile long more[40] = {1};\n    volatile int unset[8];", C)
    repo.write("compas.yml", native_parser.CONFIG + "    sanitizers: []\n")
    result = repo.run(status=0, inputs=60)
    assert result["changed"][0]["reached"] and not result["findings"] and not result["flaky"]


def test_a_last_return_is_not_reached_by_those_before_it_though_the_build_asks_to_optimise(repo):
    repo.edit("$CFLAGS", "$CFLAGS $CFLAGS -O3", "compas.yml")
    repo.edit("#include <stdio.h>", "#include <stdio.h>\n#ifdef __OPTIMIZE__\n#error\n#endif", "fuzz/read.c")
    repo.commit()
    repo.edit("    }\n    return -1;", "    default: return -1;\n    case '?': break;\n    }\n    return -2;", C)
    result = repo.run("--slice", "value=flag", status=0, inputs=2)
    assert {line["reached"] for line in result["changed"]} == {False}


@only("gcc")
def test_an_old_crash_is_withheld(repo):
    repo.edit(*OVERFLOW)
    repo.commit()
    repo.edit("strlen(copy)", "(int)strlen(copy)", C)
    findings = repo.run(status=0, inputs=60)["findings"]
    assert [(one["new"], one["input"]) for one in findings] == [(False, None)]
    assert "overflow" not in repo.output + repo.comment


@only("gcc")
def test_a_silent_harness_is_named_and_a_changed_macro_is_reached_with_its_user(repo):
    repo.edit('printf("%d", found);', "", "fuzz/read.c")
    repo.edit("int value(const char *data, int size) {\n    if (size < 1)", LEAST, C)
    assert repo.compas("map", "build", "--inputs", 100, "-j", 1).status == 0
    repo.commit()
    repo.edit("LEAST 1", "LEAST (2 - 1)", C)
    assert [line["reached"] for line in repo.run(status=0, inputs=40)["changed"]] == [True]
    assert "prints nothing" in repo.comment


@only("gcc")
def test_the_seed_corpus_and_the_dictionary_of_a_build_are_used(repo):
    """No constant or comparison gives the word away, and there are no other samples."""
    with zipfile.ZipFile(repo.root / "fuzz/read_seed_corpus.zip", "w") as archive:
        archive.writestr("text", "'abc")
    repo.write("fuzz/read.dict", '# words\nrare="Z\\x7fqK"\n')
    config = native_parser.CONFIG.replace("    spec: value.fan\n", "")
    repo.write("compas.yml", config.replace("$OUT/read", "$OUT/read && cp fuzz/*.zip fuzz/*.dict $OUT"))
    repo.commit()
    mixed = int.from_bytes(b"Z\x7fqK") * 40503 % 2**32
    guard = f"for (unsigned at = 0, last = 0; at < size; at++) if ((last = last << 8 | data[at]) * 40503 == {mixed}u)"
    repo.edit("    char *copy", f"    {guard} abort();\n    char *copy", C)
    assert told(repo.run(status=1, inputs=500)["findings"])[0][:3] == ("crash", "SIGABRT", "text")


@only("gcc")
def test_a_failed_build_shows_the_compilers_words(repo):
    repo.edit("free(copy);", "free(cpy);", C)
    repo.run(status=2)
    assert "cpy" in repo.output and "src/value.c:15" in repo.output and "git ignores" not in repo.output

    repo.write(".gitignore", "config.h\n")
    repo.write("src/config.h", "")
    repo.edit("<string.h>", '"config.h"', C)
    repo.run(status=2)
    assert "without src/config.h, which git ignores" in repo.output


@only("gcc")
@pytest.mark.skipif(not shutil.which("rustc"), reason="needs rustc")
def test_a_panic_in_rust_has_its_place_and_feature(compiler, tmp_path):
    repo = committed(tmp_path, IN_RUST)
    repo.edit("high / 2", "high * 8", "src/value.rs")
    crashes = [one for one in repo.run(status=1, inputs=40)["findings"] if one["kind"] == "crash"]
    assert told(crashes) == [("crash", "panic", "value", "value=colour")]


def test_an_extension_has_one_map_over_both_languages(compiler, tmp_path):
    repo = committed(tmp_path, {"src/module.c": MODULE, "src/value.py": WRAPPER, "compas.yml": EXTENSION})
    done = repo.compas("map", "build", "--inputs", 200, "-j", 1)
    assert done.status == 0, done.output
    repo.commit()
    repo.edit("return bool(", "return int(", "src/value.py")
    repo.edit(*OVERFLOW)
    assert sorted(repo.plan()["features"]) == ["value=flag", "value=text"]
    (crash,) = (one for one in repo.run(status=1, inputs=40)["findings"] if one["kind"] == "crash")
    assert told([crash]) == [("crash", "heap-buffer-overflow", "text", "value=text")]
    assert crash["trace"][0].startswith("src/value.py:")
