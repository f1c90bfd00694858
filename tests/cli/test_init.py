import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from benchmarks.subjects import NAMES
from compas_ci.config import load_config
from compas_ci.scaffold.formats import bundled_formats
from tests.support import PARSER, Repo

TOML_PARSER = """\
import tomllib

class ParseError(ValueError):
    pass

def loads(text: str):
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ParseError(error) from None
"""


def test_init_offers_the_right_format_and_works_at_once(tmp_path):
    repo = Repo.create(tmp_path)
    repo.write("src/tinytoml/__init__.py", TOML_PARSER)
    repo.write("tests/__init__.py", "")
    assert repo.compas("init").status == 0
    subject = load_config(repo.root).subjects["toml"]
    assert (subject.spec, subject.sources) == ("builtin:toml", ("src/tinytoml",))
    assert subject.rejects == ("tinytoml.ParseError", "UnicodeDecodeError")
    assert list((repo.root / ".github/workflows").glob("*.yml"))
    repo.commit()
    assert repo.run(base=None, status=0, inputs=50)["inputs"] == 50


def test_an_unknown_format_gets_a_spec_to_start_from_and_nothing_is_overwritten(tmp_path):
    repo = Repo.create(tmp_path)
    repo.write("kv.py", PARSER)
    repo.write(".compas/harness.py", "mine")
    assert "Kept  .compas/harness.py" in repo.compas("init").output
    assert "value" in repo.compas("features", "parser").output
    assert "Wrote" not in repo.compas("init").output
    assert repo.read(".compas/harness.py") == "mine"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["init", "tmol"], "Did you mean `toml`?"),
        (["run", "--base", "HEAD"], "There is no compas.yml"),
        (["features", "missing.fan"], "Cannot read the spec"),
        (["run", "--inputs", "0"], "--inputs"),
    ],
)
def test_bad_input_is_exit_status_2_without_a_traceback(tmp_path, arguments, said):
    done = Repo.create(tmp_path).process(*arguments)
    assert done.status == 2
    assert said in done.output


@pytest.mark.parametrize(
    ("entry", "advice"), [("loads(text, /)", "defines `loads(text)`"), ("other(text)", "no entry point")]
)
def test_init_says_whether_it_found_the_entry_point(tmp_path, entry, advice):
    repo = Repo.create(tmp_path)
    repo.write("reader/__init__.py", f"def {entry}:\n    return text\n")
    assert advice in repo.compas("init", "toml").output


ATHERIS = """\
import sys
import atheris

with atheris.instrument_imports():
    import kv


def one(data, lax=False):
    kv.loads(data.decode("latin-1"), strict=not lax)


atheris.Setup(sys.argv, one)
atheris.Fuzz()
"""
PROJECT = '[project]\nname = "kv"\nversion = "1"\n'


@pytest.fixture
def flat(tmp_path):
    repo = Repo.create(tmp_path / "flat")
    repo.write("kv/__init__.py", PARSER)
    return repo


def only_subject(repo):
    return load_config(repo.root).only(())


def workflow(repo, name="compas"):
    return yaml.safe_load(repo.read(f".github/workflows/{name}.yml"))


def steps(repo, name="compas"):
    (job,) = workflow(repo, name)["jobs"].values()
    return job["steps"]


def test_no_tool_takes_what_init_writes_for_a_package_or_a_test(flat):
    flat.write("pyproject.toml", PROJECT)
    assert flat.compas("init").status == 0
    flat.write(".compas/maps/parser.json", "{}")
    assert {path.name for path in flat.root.iterdir() if path.name[0] != "."} == {"kv", "compas.yml", "pyproject.toml"}
    assert load_config(flat.root).maps == ".compas/maps"
    collect = [sys.executable, "-m", "pytest", "--collect-only", "-o", "python_files=*.py"]
    assert b"harness" not in subprocess.run(collect, cwd=flat.root, capture_output=True).stdout


@pytest.mark.parametrize(
    ("name", "code", "formats"),
    [
        ("icalendar", "# image/png, a.png, PNG\n" * 9 + "MAGIC = b'\\x89PNG'", []),
        *((name, "", []) for name in ("zipcodes", "shelf", "giftcard", "plaintiff")),
        ("pyelftools", "", ["elf"]),
        ("tomli", "", ["toml"]),
        ("pictures", "CHUNKS = b'IHDR', b'IDAT'", ["png"]),
        ("anything", "IHDR, IDAT, startxref, endobj", ["pdf", "png"]),
        *((name, "", [name]) for name in NAMES),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_format_needs_evidence(tmp_path, name, code, formats):
    (tmp_path / f"{name}.py").write_text(code)
    assert [guess.value for guess in bundled_formats(tmp_path / f"{name}.py")] == formats


def test_it_says_what_it_could_not_guess(tmp_path):
    repo = Repo.create(tmp_path)
    said = repo.compas("init").output
    assert "Guessed no format" in said and "Found no Python package" in said and "install nothing" in said
    assert "needs `sources`" in repo.compas("map", "build").output


def test_an_atheris_harness_is_used_with_its_options(flat):
    flat.write("env/pyvenv.cfg", "")
    flat.write("env/fuzz_theirs.py", ATHERIS)
    flat.write("tests/fuzz_other.py", ATHERIS.replace("kv", "json"))
    flat.write("tests/fuzz_values.py", ATHERIS)
    assert "because it is an Atheris harness for `kv`" in flat.compas("init").output
    subject = only_subject(flat)
    assert subject.harness == "tests/fuzz_values.py:one" and not (flat.root / ".compas/harness.py").exists()
    assert subject.options == {"lax": {"false": False, "true": True}}
    flat.write(subject.spec, '<start> ::= "plain\\na=" ("1" | "yes")')
    flat.commit()
    assert flat.run(base=None, status=0, inputs=30)["inputs"]


def test_options_of_a_bundled_harness_and_of_the_projects_own(tmp_path, flat):
    pdf = Repo.create(tmp_path / "pdf")
    pdf.write("pypdf/__init__.py", "")
    pdf.compas("init")
    assert only_subject(pdf).options == {"strict": {"false": False, "true": True}}
    flat.write("fuzz/harness.py", "def read(data, depth=3, *, mode: Literal['no', 'on'] = 'on'): return data")
    flat.compas("init")
    assert only_subject(flat).harness == "fuzz/harness.py:read"
    assert list(only_subject(flat).options["mode"].items()) == [("on", "on"), ("no", "no")]


def test_a_new_argument_is_not_ignored(flat):
    flat.compas("init", "png")
    before = flat.read("compas.yml")
    done = flat.compas("init", "toml")
    assert done.status == 2 and "Set `spec: builtin:toml` there" in done.output
    assert "Did you mean `toml`?" in flat.compas("init", "tmol").output
    assert flat.compas("init", "png").status == 0 and flat.read("compas.yml") == before


EXTRAS = "{'all': ['PyYAML', 'pillow', 'lxml'], 'yaml': ['PyYAML>=6'], 'images': ['Pillow'], 'test': ['pytest']}"
TOML_EXTRAS = EXTRAS.replace(":", " =")


@pytest.mark.parametrize(
    ("file", "text", "python", "target"),
    [
        (
            "pyproject.toml",
            f"{PROJECT}requires-python = '>=3.13'\noptional-dependencies = {TOML_EXTRAS}",
            "3.13",
            "'.[images,yaml]'",
        ),
        (
            "pyproject.toml",
            f"{PROJECT}dependencies = ['pillow']\noptional-dependencies = {TOML_EXTRAS}",
            "3.12",
            "'.[yaml]'",
        ),
        ("pyproject.toml", f"{PROJECT}requires-python = '==3.11.4'", "3.11.4", "."),
        ("pyproject.toml", "[tool.poetry]\ndependencies.python = '~3.10'\nextras.y = ['pyyaml']", "3.10", "'.[y]'"),
        ("setup.cfg", "[options]\npython_requires = <3.12\n[options.extras_require]\ny =\n  pyyaml", "3.11", "'.[y]'"),
        ("setup.py", f"X = {EXTRAS}\nsetup(python_requires='~=3.14', extras_require=X)", "3.14", "'.[images,yaml]'"),
        ("pyproject.toml", "[tool.ruff]", "3.12", None),
    ],
    ids=range(7),
)
def test_workflows_follow_the_packaging(flat, file, text, python, target):
    flat.write("kv/more.py", "import pytest\ndef f():\n    import yaml\n    from PIL import Image\n")
    flat.write(file, text)
    assert flat.compas("init").status == 0
    for name in ("compas", "compas-refresh"):
        assert steps(flat, name)[1]["with"]["python-version"] == python
        scripts = [step["run"] for step in steps(flat, name) if "run" in step]
        assert scripts == ([f"python -m pip install -e {target}\n"] if target else [])


@pytest.mark.parametrize("text", ["[project", "project = 3", f"{PROJECT}dependencies = 3"])
def test_a_broken_packaging_file_is_named_and_nothing_is_written(flat, text):
    flat.write("pyproject.toml", text)
    done = flat.compas("init")
    assert done.status == 2 and "pyproject.toml" in done.output and not (flat.root / "compas.yml").exists()


def test_each_project_of_a_repository_gets_its_own_workflows(flat):
    folders = [".", "libs/kv", "libs.kv", "refresh", "análisis: #1", "x" * 80]
    for folder in folders:
        flat.write(f"{folder}/kv/__init__.py", PARSER)
        assert "Kept" not in Repo(flat.root / folder).compas("init").output
    names = [path.stem for path in (flat.root / ".github/workflows").iterdir()]
    assert len({workflow(flat, name)["name"] for name in names}) == 3 * len(folders)
    given = [steps(flat, name)[-1].get("with", {}) for name in names if name.partition(".")[0] == "compas"]
    assert {Path(one.get("config", "compas.yml")).parent for one in given} == set(map(Path, folders))
    assert len({one.get("name") for one in given}) == len(folders)
    assert max(len(one.get("name", "")) for one in given) <= 64
    assert workflow(flat, "compas-comment.libs.kv")[True]["workflow_run"]["workflows"] == ["Compas for libs.kv"]
    assert steps(flat, "compas-comment.libs.kv")[0]["with"] == {"name": "compas-libs.kv"}


def test_workflows_that_were_pointed_at_a_subfolder_by_hand_get_no_twins(flat):
    flat.write(".github/workflows/compas.yml", "        with:\n          config: kv/compas.yml\n")
    assert "already runs this config" in Repo(flat.root / "kv").compas("init").output
    assert len(list((flat.root / ".github/workflows").iterdir())) == 1


def test_an_ignored_folder_is_named(flat):
    flat.write(".gitignore", ".*\n!.github\n")
    assert "Git ignores .compas/harness.py" in flat.compas("init").output
