import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from compas_ci.comparison.causes import borne_out
from compas_ci.comparison.panel import as_printed
from compas_ci.comparison.splits import Judged, Split
from compas_ci.execution.worker.canonical import digest, encode
from compas_ci.features.extract import extract
from compas_ci.generation.generator import Generator
from compas_ci.model.slices import Recipe, Slice
from compas_ci.spec.load import load
from tests.support import PARSER, SPEC, Repo

ROOT = Path(__file__).parents[2]
READ = '\n\ndef read(data, **options):\n    return loads(data.decode("latin-1"), **options)\n'
GOOD, OTHER = "good.py:read", "other.py:read"


@pytest.fixture
def folder(tmp_path):
    """Two copies of one parser, with no config and no repository."""
    folder = Repo(tmp_path)
    folder.write("kv.fan", SPEC)
    for name in ("good.py", "other.py"):
        folder.write(name, PARSER + READ)
    return folder


def compare(folder, *arguments, status, spec="kv.fan", inputs=150):
    done = folder.compas("compare", spec, *arguments, "--inputs", inputs, "--json")
    assert done.status == status, done.output
    return json.loads(done.output)


def verdicts(found):
    return {f"{f['name']}={v['name']}": v["verdict"] for f in found["features"] for v in f["values"]}


def named(found):
    return sorted(one["features"] for one in found["disagreements"])


def test_a_planted_disagreement_is_reduced_and_blames_only_its_feature(folder):
    folder.edit('("grey", level)', '("gray", level)', "other.py")
    found = compare(folder, GOOD, OTHER, status=1)
    (one,) = found["disagreements"]
    assert one["features"] == ["value=colour"]
    assert one["count"] == found["inputs"] - found["equal"]
    assert [answer["text"] for answer in one["answers"]] == ["'grey'", "'gray'"]
    assert re.fullmatch(r"loud\n[a-z]=\$..\n", folder.read(f"compas-out/{one['input']}"))
    assert {value: verdict for value, verdict in verdicts(found).items() if verdict != "equal"} == {
        "value=colour": "differs"
    }
    assert compare(folder, GOOD, OTHER, status=1) == found
    text = folder.compas("compare", "kv.fan", GOOD, OTHER, "--inputs", 150).output
    assert "Disagreement only with value=colour" in text
    assert re.search(r"(?m)^mode +equal +plain \d+/\d+, loud", text)


def test_two_causes_of_one_kind_and_an_interaction_are_told_apart(folder):
    folder.edit('("grey", level)', '("gray", level)', "other.py")
    folder.edit("key = key.upper()", "key = key if value is True else key.upper()", "other.py")
    found = compare(folder, GOOD, OTHER, status=1, inputs=300)
    assert named(found) == [["flag=yes", "mode=loud"], ["value=colour"]]


def test_the_values_of_a_hardly_reduced_input_give_way_to_those_that_the_run_shows(folder):
    generator = Generator(extract(load("kv.fan", folder.root)))
    model, same, split = generator.model, Split((("ok", 0),) * 2, ()), Split((("ok", 0), ("ok", 1)), ())
    made = [generator.make(Recipe(0, Slice(), index)) for index in range(300)]
    pool = [Judged(one.recipe, one.mask, 0, split if one.mask & model.bit["flag=no"] else same) for one in made]
    mask = max((trial.mask for trial in pool if trial.split == split), key=int.bit_count)
    assert borne_out(generator, model.labels(mask), mask, split, pool) == ["flag=no"]
    assert borne_out(generator, ["flag=no", "value=list"], mask, split, pool) == ["flag=no"]


def test_equal_implementations_pass_and_a_slice_leaves_values_untested(folder):
    found = compare(folder, GOOD, OTHER, "--slice", "mode=loud", status=0)
    assert (found["inputs"], found["equal"], found["disagreements"]) == (150, 150, [])
    assert (verdicts(found)["mode=loud"], verdicts(found)["mode=plain"]) == ("equal", "untested")


def test_a_disagreement_in_the_data_clears_no_value(folder):
    folder.edit("pairs.append((key, value))", "pairs.append((key.strip('aeiouAEIOU'), value))", "other.py")
    found = compare(folder, GOOD, OTHER, status=1)
    assert named(found) == [[]]
    assert set(verdicts(found).values()) == {"unclear"}


def test_what_all_refuse_is_not_called_equal(folder):
    for name, error in (("good.py", "KvError"), ("other.py", "OSError")):
        folder.edit("level = int(digits, 16)", f"raise {error}", name)
    assert verdicts(compare(folder, GOOD, OTHER, status=0))["value=colour"] == "refused"


def test_the_odd_one_of_three_is_shown(folder):
    folder.write("third.py", PARSER + READ)
    folder.edit("return FLAGS[word]", "return {'yes': True}[word]", "other.py")
    (one,) = compare(folder, GOOD, OTHER, "third.py:read", status=1)["disagreements"]
    assert one["features"] == ["flag=no"]
    assert [answer["outcome"] for answer in one["answers"]] == ["ok", "rejected", "ok"]


def test_leniency_shows_only_with_mutated_inputs(folder):
    folder.edit('raise KvError("unknown mode")', "pass", "other.py")
    compare(folder, GOOD, OTHER, status=0)
    found = compare(folder, GOOD, OTHER, "--mutated", status=1)
    assert [(one["size"], one["answers"][0]["text"]) for one in found["disagreements"]] == [
        (0, "KvError: unknown mode")
    ]


def test_subjects_declare_refusals_and_share_options(folder):
    subject = (
        "{{spec: kv.fan, harness: {0}.py:read, sources: [{0}.py], rejects: [{0}.KvError], timeout: 0.5, options: {1}}}"
    )
    lines = [f"  {name}: {subject.format(name, '{strict: [false, true]}')}\n" for name in ("good", "other")]
    folder.write("compas.yml", "subjects:\n" + "".join(lines))
    folder.edit("rest = rest.strip()", "rest = 1 / 0", "other.py")
    (one,) = compare(folder, "good", "other", spec="good", status=1)["disagreements"]
    assert (one["features"], one["options"]) == (["strict=true"], {"strict": True})
    assert one["answers"][1]["outcome"] == "crash"

    folder.edit("return FLAGS[word]", "import time\n    time.sleep(60 * (word == 'no'))\n    return True", "other.py")
    folder.write("no.fan", '<start> ::= "plain\\na=" <flag> "\\n"\n<flag> ::= "yes" | "no"\n')
    (one,) = compare(folder, "good", "other", spec="no.fan", inputs=2, status=1)["disagreements"]
    assert (one["features"], one["answers"][1]["outcome"]) == (["flag=no"], "hang")


def test_a_result_that_varies_by_itself_is_no_disagreement(folder):
    folder.edit('("grey", level)', '("grey", __import__("os").urandom(8))', "other.py")
    found = compare(folder, GOOD, OTHER, status=0, inputs=20)
    assert verdicts(found)["value=colour"] == "unclear"
    assert "did not repeat" in found["notes"][0]


def test_a_program_takes_part_with_its_output_status_and_signal(folder):
    folder.write("w.fan", '<start> ::= <word>\n<word> ::= "same" | "wrong" | "refused" | "fatal"\n')
    folder.write("echo.py", "def read(data):\n    return {'word': (data.decode(),)}\n")
    folder.write(
        "my reader.sh",
        'read -r word < "$1"\ncase $word in\n'
        "wrong) word=other;;\nrefused) echo '::error::no' >&2; exit 3;;\nfatal) kill -SEGV $$;;\nesac\n"
        'echo "{ \\"word\\": [\\"$word\\"] }"\n',
    )
    found = compare(folder, "echo.py:read", "sh 'my reader.sh' {file}", spec="w.fan", inputs=8, status=1)
    answers = {one["features"][0]: one["answers"][1] for one in found["disagreements"]}
    assert {value: (answer["outcome"], answer["text"]) for value, answer in answers.items()} == {
        "word=wrong": ("ok", "'other'"),
        "word=refused": ("rejected", "exit status 3: ::error::no"),
        "word=fatal": ("crash", "SIGSEGV"),
    }
    assert verdicts(found)["word=same"] == "equal"


@pytest.mark.parametrize(
    ("returned", "printed", "equal"),
    [
        ("é\n", "é\n".encode(), True),
        ("a", b"a\n", False),
        (b"\xff", b"\xff", True),
        (None, b"null\n", True),
        ({"b": (1, 2.5), "a": "x"}, b'{"a":"x","b":[1,2.5]}', True),
        ([1], b"[true]", False),
        ([1], b"[1.0]", False),
        (b"[" * 100_000, b"[" * 100_000, True),
    ],
    ids=range(8),
)
def test_results_and_output_are_compared_as_printed(returned, printed, equal):
    assert (digest(as_printed(encode(returned))) == digest(as_printed(printed))) is equal


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([GOOD], "two or more"),
        ([GOOD, GOOD], "each given once"),
        ([GOOD, "cat"], "`cat` is not an implementation"),
        ([GOOD, "cat '{file}"], "cannot be split"),
        ([GOOD, "./absent {file}"], "no program `./absent`"),
        ([GOOD, "absent.py:read"], "does not exist"),
        ([GOOD, "false {file}"], "accepted none"),
        ([GOOD, OTHER, "--slice", "mode=laud"], "Did you mean `mode=loud`"),
    ],
)
def test_a_job_that_cannot_be_done_says_why(folder, arguments, message):
    done = folder.compas("compare", "kv.fan", *arguments)
    assert done.status == 2
    assert message in done.output


@pytest.fixture
def examples(tmp_path):
    return Repo(shutil.copytree(ROOT / "examples" / "compare", tmp_path / "compare"))


def test_the_toml_example_finds_what_the_docs_say(examples):
    readers = "toml_readers.py:with_tomllib", "toml_readers.py:with_tomlkit"
    assert f"compas compare builtin:toml {' '.join(readers)}" in (ROOT / "docs" / "compare.md").read_text("utf-8")
    found = compare(examples, *readers, spec="builtin:toml", inputs=600, status=1)
    assert ["multiline_literal_piece=inner_newline", "newline=crlf"] in named(found)
    assert all("newline=crlf" in values for values in named(found))
    assert found["equal"] > 500


def test_the_png_example_finds_what_the_docs_say(examples):
    if not shutil.which("cc") or subprocess.call(["cc", "-o", "read_png", "read_png.c", "-lpng"], cwd=examples.root):
        assert not os.environ.get("COMPAS_TEST_EVERYTHING"), "CI needs a C compiler and libpng-dev"
        pytest.skip("needs a C compiler and libpng's headers")
    only = "--slice", "color=grey grey.grey_key=absent size=one_pixel animation=still"
    found = compare(
        examples, "png_reader.py:with_pillow", "./read_png {file}", *only, spec="builtin:png", inputs=30, status=1
    )
    assert named(found) == [["grey_depth=sixteen_bits"]]
    assert verdicts(found)["grey_depth=eight_bits"] == "equal"


def test_two_checkouts_each_import_their_own_code(folder):
    for home in (".", "old"):
        folder.write(f"{home}/lib.py", PARSER.replace("grey", "gray" if home == "old" else "grey"))
        folder.write(f"{home}/h.py", "from lib import loads\n" + READ)
    (found,) = compare(folder, "old/h.py:read", "h.py:read", status=1)["disagreements"]
    assert found["features"] == ["value=colour"]


def test_two_copies_of_a_harness_over_one_package_are_refused(folder):
    for home in (".", "old"):
        folder.write(f"{home}/h.py", "from good import read\n")
    done = folder.compas("compare", "kv.fan", "old/h.py:read", "h.py:read")
    assert (done.status, "run the same code" in done.output) == (2, True)


def test_results_that_never_repeat_are_no_agreement(folder):
    folder.write("other.py", "import time\n\ndef read(data):\n    return time.time()\n")
    done = folder.compas("compare", "kv.fan", GOOD, OTHER, "--inputs", 5)
    assert (done.status, "did not repeat" in done.output) == (2, True)
