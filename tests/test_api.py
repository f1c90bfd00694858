import random
import re
import subprocess
import sys

import pytest

import compas_ci


def test_the_whole_job_from_python(repo, monkeypatch):
    monkeypatch.chdir(repo.root)
    assert compas_ci.list_features("kv")["flag"] == ["yes", "no"]
    samples = list(compas_ci.generate("fuzz/kv.fan", "value=colour", "mode!=loud", count=20))
    assert len({sample.data for sample in samples}) == 20
    assert all(b"$" in sample.data and "mode=plain" in sample.labels for sample in samples)
    assert compas_ci.build_maps(inputs=700) == [repo.root / "maps/kv.json"]
    repo.edit("int(digits, 16)", "int(digits, 10)")
    for plan in (compas_ci.select(base="HEAD"), compas_ci.select(diff=repo.git("diff"))):
        assert plan["subjects"][0]["plan"]["slices"] == [["value=colour"]]
    assert compas_ci.run("HEAD", inputs=50)["verdict"] == "fail"
    with pytest.raises(compas_ci.CompasError, match="exclude each other"):
        compas_ci.generate("kv", "mode=plain", "mode=loud")


def test_a_sample_has_its_options(repo, monkeypatch):
    monkeypatch.chdir(repo.root)
    repo.configure("    options:\n      strict: [false, true]\n")
    samples = list(compas_ci.generate("kv", count=20))
    assert all(sample.options == {"strict": "strict=true" in sample.labels} for sample in samples)
    assert {sample.options["strict"] for sample in samples} == {False, True}


def test_the_callers_random_is_left_alone(repo, monkeypatch):
    monkeypatch.chdir(repo.root)
    spec = repo.read("fuzz/kv.fan").replace(
        '"$" r"[0-9a-f]{2}"', '"$" r"[0-9a-f]{2}" := f"${random.randrange(256):02x}"'
    )
    repo.write("fuzz/kv.fan", f"import random\n{spec}")
    undisturbed = list(compas_ci.generate("kv", "value=colour", count=5))
    drawn = []

    @compas_ci.for_inputs(str(repo.root / "fuzz/kv.fan"), "value=colour", count=5)
    def draws(sample):
        drawn.append(random.random())

    random.seed(7)
    compas_ci.list_features("kv")
    for sample, expected in zip(compas_ci.generate("kv", "value=colour", count=5), undisturbed, strict=True):
        drawn.append(random.random())
        assert sample == expected
    draws()
    compas_ci.run("HEAD", inputs=20)
    compas_ci.build_maps(inputs=20)
    drawn.append(random.random())
    alone = random.Random(7)
    assert drawn == [alone.random() for _ in range(11)]


def modules_after(code, cwd=None):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], cwd=cwd, text=True).splitlines()[-1].split())


def test_the_plugin_costs_other_test_runs_nothing():
    ours = {name for name in modules_after("import compas_ci.pytest_plugin") if name.startswith("compas_ci")}
    assert ours == {"compas_ci", "compas_ci.pytest_plugin", "compas_ci.version"}


def test_select_and_why_never_load_fandango(repo):
    repo.edit("int(digits, 16)", "int(digits, 10)")
    code = "from compas_ci.cli.main import compas\n" + "\n".join(
        f"compas.main({words!r}, standalone_mode=False)"
        for words in (["select", "--base", "HEAD"], ["why", "src/kv/parser.py:42"])
    )
    assert not {"fandango", "pysat"} & modules_after(code, repo.root)


TESTS = """
import sys
import pytest
from compas_ci import for_inputs
sys.path.insert(0, "src")
import kv

@for_inputs("kv", "value=list")
def test_lists(sample, tmp_path):
    assert "value=list" in sample.labels and tmp_path.is_dir()
    kv.loads(sample.data.decode())

class TestMutants:
    @for_inputs("kv", mutated=True, count=50)
    def test_only_declared_errors(self, sample):
        try:
            kv.loads(sample.data.decode("latin-1"))
        except kv.KvError:
            pass

@for_inputs("kv")
def test_no_colours(sample):
    assert "grey" not in repr(kv.loads(sample.data.decode()))
"""


def test_the_decorator_under_xdist(repo):
    repo.write("test_kv.py", TESTS)
    repo.configure("seed: 5\n")
    command = [sys.executable, "-m", "pytest", "-n", "2", "-q", "-p", "no:hypothesispytest", "test_kv.py"]
    output = subprocess.run(command, cwd=repo.root, capture_output=True, text=True).stdout
    assert "1 failed, 2 passed" in output
    assert re.search(r"Input: b'loud\\n[a-z]=\$..\\n'\n", output)
    assert "Features: value=colour\n" in output
    assert "Seed: 5 " in output


UNRUN = """
import pytest
from compas_ci import for_inputs

calls = []

@for_inputs("kv")
def test_a_skip_hides_no_failure(sample):
    calls.append(sample)
    if len(calls) != 2:
        pytest.skip()
    assert False

@for_inputs("kv")
def test_all_skipped(sample):
    pytest.skip()

@for_inputs("kv")
async def test_async(sample):
    pass

@for_inputs("kv")
def test_generator(sample):
    yield
"""


def test_a_test_that_did_not_run_or_failed_never_passes(repo):
    repo.write("test_kv.py", UNRUN)
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest", "test_kv.py"]
    assert "3 failed, 1 skipped" in subprocess.run(command, cwd=repo.root, capture_output=True, text=True).stdout
    refused = subprocess.run([*command, "--compas-inputs=-3"], cwd=repo.root, capture_output=True, text=True)
    assert "--compas-inputs must be 1 or more" in refused.stderr


@pytest.mark.parametrize(
    "call",
    [
        lambda: compas_ci.run(inputs=0),
        lambda: compas_ci.run(seed=-1),
        lambda: compas_ci.run(budget=0),
        lambda: compas_ci.build_maps(inputs="many"),
        lambda: compas_ci.generate("kv", count=-1),
        lambda: compas_ci.for_inputs("kv", count=0),
    ],
)
def test_a_senseless_number_is_refused(repo, monkeypatch, call):
    monkeypatch.chdir(repo.root)
    with pytest.raises(compas_ci.CompasError, match=r"must be a (whole )?number"):
        call()
