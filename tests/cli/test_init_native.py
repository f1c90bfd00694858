"""`compas init` in projects that have libFuzzer harnesses."""

import pytest

from compas_ci.config import load_config
from tests.support import Repo

HARNESS = '#include "img.h"\nextern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)\n{ return 0; }\n'
LIBRARY = {"src/img.c": '#include "img.h"\nint read(void) { return 0; }\n', "include/img.h": "int read(void);\n"}


def subjects(tmp_path, files):
    repo = Repo.create(tmp_path)
    for name, text in files.items():
        repo.write(name, text)
    done = repo.compas("init")
    assert done.status == 0, done.output
    return load_config(repo.root).subjects


def test_clusterfuzzlite_gives_the_build_and_the_names(tmp_path):
    script = '# $OUT/old\r\nmake\r\n$CXX $SRC/a_fuzzer.cc \\\r\n  $LIB_FUZZING_ENGINE -o "$OUT/read_a"\r\n'
    files = {".clusterfuzzlite/build.sh": script, ".clusterfuzzlite/a_fuzzer.cc": HARNESS, "fuzz/b.cc": HARNESS}
    files |= {"fuzz/corpus/b/one": "1", "fuzz/corpus/a_fuzzer/one": "1", "tools/make_tables.py": "", "gen.py": ""}
    found = subjects(tmp_path, files | LIBRARY)
    assert {name: subject.fuzzer for name, subject in found.items()} == {"read_a": "read_a", "b": "b"}
    assert found["b"].build == "bash -eu .clusterfuzzlite/build.sh"
    assert (found["b"].sources, found["b"].tests) == (("include", "src"), ("fuzz/corpus/b",))
    assert not (tmp_path / ".compas/harness.py").exists()
    assert "pip install" not in (tmp_path / ".github/workflows/compas.yml").read_text()


def test_without_a_script_the_compiler_gets_all_but_programs_and_tests(tmp_path):
    driver = "int LLVMFuzzerTestOneInput(const char *, size_t);\nint main(void) {}\n"
    files = {"fuzz/read.cc": HARNESS, "fuzz/driver.c": driver, "cli.c": "int\nmain(void)\n{}", "tests/a.c": ""}
    (subject,) = subjects(tmp_path, files | LIBRARY).values()
    assert (
        subject.build
        == "$CXX $CXXFLAGS -Iinclude fuzz/read.cc -x c src/*.c -x none $LIB_FUZZING_ENGINE -lm -o $OUT/read"
    )
    assert subject.tests == ("tests",)


def test_a_crate_is_built_by_cargo(tmp_path):
    manifest = '[[bin]]\nname = "decode"\npath = "fuzz_targets/one.rs"\n'
    files = {"fuzz/Cargo.toml": manifest, "fuzz/fuzz_targets/one.rs": "fuzz_target!(|data: &[u8]| {});", "build.rs": ""}
    subject = subjects(tmp_path, files | {"src/lib.rs": 'const A: [&str; 2] = ["IHDR", "IDAT"];'})["decode"]
    assert (subject.spec, subject.sources) == ("builtin:png", ("src",))
    assert "cargo build --manifest-path fuzz/Cargo.toml --bin decode " in subject.build


@pytest.mark.parametrize("stem", ["a b", "$(x)", "-é"])
def test_an_odd_name_gives_a_config_that_loads(tmp_path, stem):
    (subject,) = subjects(tmp_path, {f"fuzz/{stem}.c": HARNESS} | LIBRARY).values()
    assert f"'fuzz/{stem}.c'" in subject.build


def test_a_python_package_stays_one(tmp_path):
    files = {"pyproject.toml": '[project]\nname = "img"\n', "img/__init__.py": "", "fuzz/read.cc": HARNESS}
    (subject,) = subjects(tmp_path, files | LIBRARY).values()
    assert subject.harness and not subject.fuzzer
