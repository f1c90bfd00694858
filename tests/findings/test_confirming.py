"""Nobody is blamed for what does not show every time."""

import pytest

from compas_ci.findings import confirming

# Of the calls on one input, each in a process of its own, only the first four go wrong.
AT_FIRST = """\
    import os, pathlib
    with open(mark := pathlib.Path(os.environ["MARKS"], text.encode().hex()[:99]), "a") as file:
        file.write(".")
    if text.count("$") > 1 and mark.stat().st_size <= 4:
        {fault}
    mode, _, body ="""


@pytest.mark.parametrize(("fault", "kind"), [("raise OSError", "crash"), ("return 0", "changed")])
def test_a_symptom_must_show_eight_times(repo, monkeypatch, tmp_path, fault, kind):
    repo.configure("fail-on: [crash, changed]\n")
    repo.edit("    mode, _, body =", AT_FIRST.format(fault=fault))

    def run(name, status):
        (tmp_path / name).mkdir()
        monkeypatch.setenv("MARKS", str(tmp_path / name))
        return repo.run("--slice", "value=colour", status=status, inputs=40)

    result = run("usual", status=0)
    assert (result["flaky"][0]["kind"], result["findings"]) == (kind, [])
    monkeypatch.setattr(confirming, "REPEATS", 2)
    assert run("hasty", status=1)["findings"][0]["kind"] == kind


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param('if "$" in text or SEEN:\n        SEEN.append(1)\n        raise OSError', id="stays broken"),
        pytest.param('if "$" in text and not SEEN:\n        SEEN.append(1)\n        raise OSError', id="fails once"),
    ],
)
def test_a_parser_that_remembers_earlier_inputs_gets_a_true_reduction(repo, fault):
    repo.edit("    mode, _, body =", f"    {fault}\n    mode, _, body =")
    repo.edit("FLAGS = ", "SEEN = []\nFLAGS = ")
    (finding,) = repo.run("--slice", "value=colour", status=1, inputs=16)["findings"]
    assert finding["size"] == len("loud\na=$00\n")
    assert finding["features"] == ["value=colour"]
