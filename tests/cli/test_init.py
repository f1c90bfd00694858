import pytest

from compas_ci.config import load_config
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
    repo.write("fuzz/harness.py", "mine")
    assert "Kept  fuzz/harness.py" in repo.compas("init").output
    assert "value" in repo.compas("features", "parser").output
    assert "Wrote" not in repo.compas("init").output
    assert repo.read("fuzz/harness.py") == "mine"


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


@pytest.mark.parametrize(("entry", "advice"), [("loads(text, /)", "guessed from"), ("other(text)", "no entry point")])
def test_init_says_whether_it_found_the_entry_point(tmp_path, entry, advice):
    repo = Repo.create(tmp_path)
    repo.write("reader/__init__.py", f"def {entry}:\n    return text\n")
    assert advice in repo.compas("init", "toml").output
